"""The README's first command, from an empty SPACK_JAX_HOME, and as a package."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from spack_jax import VERSION
from spack_jax.spack_driver.fence import fence_around
from support import (
    HERE,
    ROOT,
    SCRIPTS,
    commit_all,
    copy_of_project,
    environment,
    real,
    run,
    slow,
    snapshot,
    spack_jax,
    spacks,
)
from support.small_site import Site, expected

RESULT = "(arange(4.0)) = 14.0 on cpu\n"


def path_without_compilers(folder):
    folder.mkdir()
    for program in ("git", "sh", "bash", "env", "uname", "ldd", "dirname", "sed", "tar", "gzip"):
        (folder / program).symlink_to(shutil.which(program))
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("libraries", [[], ["py-flax", "py-diffrax", "py-numpyro"]], ids=len)
def test_all_of_builtin_gives_the_solution_that_its_excerpt_gave(tmp_path, libraries):
    spacks.require()
    real.mock(tmp_path / "rocm", "7.2.0", real.releases("0.10.2", "7.2.0"))
    env = environment(SPACK_JAX_HOME=spacks.new_home(tmp_path / "home"))
    spack_jax("install", "py-jax", *libraries, "--rocm", tmp_path / "rocm", env=env, cwd=tmp_path)
    (tmp_path / "again").mkdir()
    manifest = shutil.copy(tmp_path / "jax-env/spack.yaml", tmp_path / "again")
    run(sys.executable, SCRIPTS / "spack", "-e", tmp_path / "again", "concretize", env=env)
    locks = (
        json.loads((tmp_path / name / "spack.lock").read_text()) for name in ("jax-env", "again")
    )
    first, again = (lock["concrete_specs"] for lock in locks)
    assert first == again

    packages = yaml.safe_load(Path(manifest).read_text())["spack"]["packages:"]
    fenced = {name for name, rule in packages.items() if rule == {"buildable": False}}
    assert set(fence_around(spacks.require(), set(packages) - fenced - {"all"})) <= fenced


def test_from_nothing_on_a_machine_with_no_compiler(tmp_path):
    spacks.require()
    rocm, target = tmp_path / "rocm", tmp_path / "jax-env"
    real.mock(rocm, "7.2.0", real.releases("0.10.2", "7.2.0"))
    env = environment(
        SPACK_JAX_HOME=tmp_path / "home",
        ROCM_PATH=rocm,
        PATH=path_without_compilers(tmp_path / "bin"),
    )
    done = spack_jax("install", env=env, cwd=tmp_path)
    assert not list(tmp_path.glob("home/cache/**/builtin-*.json")), "it read all of builtin"
    spacks.copy_builtins_index(tmp_path / "home/cache")
    assert done.stdout.startswith("To use it: source jax-env/activate\nJAX 0.10.2")
    assert done.stdout.endswith(RESULT)
    assert "not 0.11.0: " in done.stderr

    nodes = json.loads((target / "spack.lock").read_text())["concrete_specs"].values()
    ours = {"py-jax", "py-jaxlib", "py-jax-rocm-plugin", "py-jax-rocm-pjrt"}
    assert {node["name"] for node in nodes if "external" not in node} == ours

    # It was unpacked once: while Spack solved.
    places = ("home/unpacked/*", "home/store/*/*", "jax-env/venv")
    pjrts = [next(tmp_path.glob(f"{each}/lib/*/*/jax_plugins/*/xla*.so")) for each in places]
    assert len({path.stat().st_ino for path in pjrts}) == 1

    def probe(setup):
        script = (
            f"{setup}\nunset LD_LIBRARY_PATH\n{real.IS_GUARDED} >&2\npython -B {HERE}/probe.py"
        )
        result = json.loads(run("bash", "-ec", script, env={"PATH": "/usr/bin:/bin"}).stdout)
        real.assert_on_mock_gpu(result, "0.10.2", "7.2.0", rocm)

    probe(f"source {target}/activate")
    probe(
        run(
            sys.executable, SCRIPTS / "spack", "-e", target, "load", "--sh", "py-jax", env=env
        ).stdout
    )

    before = snapshot(target), snapshot(tmp_path / "home/store")
    again = spack_jax("install", env=env, cwd=tmp_path)
    assert again.stdout == done.stdout
    assert (snapshot(target), snapshot(tmp_path / "home/store")) == before


def recipe_files(folder):
    return {path.relative_to(folder) for path in folder.glob("*/[!_]*.*")}


@pytest.mark.parametrize(
    "route, engine", [slow("folder", "spack"), slow("wheel", "spack"), ("git", "venv")]
)
def test_as_a_package(tmp_path, route, engine):
    spacks.require()
    project, venv = copy_of_project(tmp_path / "project"), tmp_path / "venv"
    source = "."
    if route == "wheel":  # by way of the source archive
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", project)
        (source,) = tmp_path.glob("dist/*.whl")
    elif route == "git":
        source = f"git+{commit_all(project).as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    run(*pip, "install", "--no-compile", source, cwd=project)
    shutil.rmtree(project)
    (installed,) = venv.rglob("spack_repo/jax_rocm/packages")
    assert recipe_files(installed) == recipe_files(ROOT / "packages")
    run(venv / "bin/python", "-c", "import elftools, installer, pypi_simple, zstandard")
    assert run(venv / "bin/spack-jax", "--version").stdout == f"spack-jax {VERSION}\n"
    assert list(real.site_of(venv).glob(f"spack_jax_rocm-{VERSION}.dist-info"))

    site = Site(tmp_path / "site")
    places = ["--rocm", site.rocm(), "--dir", site.dir, "--engine", engine]
    if route == "folder":  # a site's own Spack, on the quick builtin
        spack = spacks.Spack(tmp_path / "spack", project=None)
        site.variables.update(spack.variables, SPACK_ROOT=spack.as_root())
    elif engine == "spack":
        site.variables["SPACK_JAX_HOME"] = spacks.new_home(tmp_path / "home")
    run(venv / "bin/spack-jax", "install", *places, env=site.environment())
    assert site.look() == expected(mine=False)
    assert site.record()["engine"] == engine
