"""A site's life with tiny wheels: pinning, going offline, build caches, its own table."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from spack_jax import ROOT
from spack_repo.jax_rocm.toolkit import components
from support import (
    copy_of_project,
    in_process,
    index,
    layouts,
    machine,
    mock_rocm,
    nodes,
    real,
    run,
    slow,
    spack_jax,
    spacks,
    tiny,
)

LOAD = "import ctypes, sys; ctypes.CDLL(sys.argv[1]); print(open('/proc/self/maps').read())"


def add(wheels):
    in_process.spack_jax("release", "add", "--wheelhouse", wheels)
    return wheels / "releases.json"


def site(folder, rocm, version="7.2.0", **options):
    prefixes = dict.fromkeys(components.ROCM, rocm)
    return spacks.Spack(folder, {**spacks.python(), **spacks.rocm(prefixes, version)}, **options)


def assert_bound(spack, rocm, *options):
    library = next(spack.prefix("py-jax-rocm-plugin", *options).rglob("_solver.so"))
    assert f"{rocm}/lib/libamdhip64" in run(sys.executable, "-c", LOAD, library).stdout


@pytest.fixture
def releases(tmp_path, monkeypatch):
    """By a relative path, which must outlast Spack's move into the stage."""
    monkeypatch.chdir(tmp_path)
    return add(tiny.release(Path("roues à nous"), "0.99.0", local="+rocm7.2.0"))


@pytest.mark.slow
def test_a_lock_file_outlives_the_tables_growth(tmp_path, rocm7, releases):
    first = site(tmp_path / "first", rocm7, SPACK_JAX_RELEASES=releases)
    env = first.environment("env", "py-jax@0.99.0+rocm ^py-jax-rocm-plugin@0.99.0+rocm7.2.0")
    first("-e", env, "concretize")
    lock = (env / "spack.lock").read_text()

    tiny.release(releases.parent, "0.99.1", local="+rocm7.2.0")
    tiny.plugin(releases.parent, "0.99.0+rocm7.2.0", python="cp399")
    add(releases.parent)
    second = site(tmp_path / "second", rocm7, SPACK_JAX_RELEASES=releases)
    second("-e", env, "install")
    hashes = json.loads(lock)["concrete_specs"]
    prefix = second.prefix("py-jax-rocm-plugin")
    assert prefix.name.rpartition("-")[2] in hashes
    assert list(prefix.rglob("jax_rocm7_plugin-0.99.0+rocm7.2.0.dist-info"))
    second("-e", env, "concretize", "--force")
    assert set(json.loads((env / "spack.lock").read_text())["concrete_specs"]) == set(hashes)


@pytest.mark.slow
@pytest.mark.root
def test_a_mirror_is_enough_with_no_network(tmp_path, rocm7):
    no_route = machine.namespace("net")
    server = index.Index(tiny.release(tmp_path / "served", "0.99.0", local="+rocm7.2.0"))
    with server.serving() as url:
        settings = {"SPACK_JAX_RELEASES": tmp_path / "site.json", "SPACK_JAX_WHEEL_URL": url}
        spack_jax(
            "release",
            "add",
            "0.99.0",
            "--index-url",
            f"{url}/simple",
            "--table",
            tmp_path / "site.json",
        )
        online, offline = (
            site(tmp_path / name, rocm7, **settings) for name in ("online", "offline")
        )
        env = online.environment("env", "py-jax+rocm")
        online("-e", env, "concretize")
        online("-e", env, "mirror", "create", "--all", "--directory", tmp_path / "mirror")
        assert offline("-e", env, "install", wrapper=no_route, ok=None).returncode
        offline("-e", env, "mirror", "add", "--type", "source", "site", tmp_path / "mirror")
        offline("-e", env, "install", wrapper=no_route)
    assert_bound(offline, rocm7)


@pytest.mark.slow
def test_a_build_cache_serves_a_store_of_another_path(tmp_path, rocm7, releases):
    one, other = (
        site(tmp_path / name, rocm7, SPACK_JAX_RELEASES=releases)
        for name in ("a", "a-longer-path")
    )
    env = one.environment("env", "py-jax+rocm")
    one("-e", env, "install")
    one("-e", env, "mirror", "add", "--unsigned", "fleet", tmp_path / "cache")
    one("-e", env, "buildcache", "push", "--update-index", "fleet")
    shutil.rmtree(one.folder / "store")
    for wheel in releases.parent.glob("*.whl"):
        wheel.unlink()
    other("-e", env, "install", "--use-buildcache", "only")
    assert_bound(other, rocm7)
    said = other.loaded("py-jax", "python -vBc 'import jax'").stderr
    assert re.search(rf"\.pyc matches {re.escape(str(other.folder))}/\S+/jax/__init__", said)
    assert run("find", other.prefix("py-jax") / "lib", "-type", "f", "-mtime", "+0").stdout == ""


def test_a_rocm_that_lacks_a_soname_fails_the_install(tmp_path, rocm7):
    tiny.plugin(tmp_path / "wheels", "0.99.0+rocm7.2.0")
    tiny.pjrt(tmp_path / "wheels", "0.99.0+rocm7.2.0", needs=("librccl.so.2",))
    spack = site(tmp_path, rocm7, SPACK_JAX_RELEASES=add(tmp_path / "wheels"))
    done = spack("install", "py-jax-rocm-pjrt@0.99.0", ok=None)
    assert done.returncode
    assert "missing: librccl.so.2 (Spack package rccl)" in done.text


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["checksum failed", "is damaged"])
def test_a_damaged_wheel_fails_the_install(tmp_path, rocm7, cause):
    wheel = tiny.pjrt(tmp_path / "wheels", "0.99.0+rocm7.2.0")
    tiny.plugin(wheel.parent, "0.99.0+rocm7.2.0")
    if cause == "is damaged":  # then the table has the damaged file's checksum
        tiny.damage(wheel, "jax_plugins/xla_rocm7/xla_plugin.so")
    spack = site(tmp_path, rocm7, SPACK_JAX_RELEASES=add(wheel.parent))
    if cause == "checksum failed":
        tiny.damage(wheel, "jax_plugins/xla_rocm7/xla_plugin.so")
    done = spack("install", "py-jax-rocm-pjrt@0.99.0", ok=None)
    assert done.returncode
    assert cause in done.text


@pytest.mark.slow
def test_spacks_gcc_runtime_joins_the_rpath(tmp_path, rocm7, releases):
    spack = site(tmp_path, rocm7, SPACK_JAX_RELEASES=releases)
    (tmp_path / "runtime/lib").mkdir(parents=True)
    packages = spack.settings["packages"]
    packages["gcc-runtime"] = spacks.external(
        "gcc-runtime@14.2.0", tmp_path / "runtime", id="runtime"
    )
    packages["python"]["externals"][0]["dependencies"] = [{"id": "runtime", "deptypes": ["link"]}]
    spack.write_settings()
    spack("install", "py-jax+rocm")
    libraries = list(spack.folder.glob("store/*/py-jax*/**/*.so"))
    assert len(libraries) == 3
    for library in libraries:
        assert f"{tmp_path}/runtime/lib]" in run("readelf", "-dW", library).stdout
    assert_bound(spack, rocm7)


def test_what_no_load_check_shows_is_refused_or_told(tmp_path, rocm7):
    rocm = shutil.copytree(rocm7, tmp_path / "rocm", symlinks=True)
    layouts.write(rocm, {"lib/rocblas/library/TensileLibrary_lazy_gfx90a.dat": ""})
    with (rocm / "lib/libhiprtc.so.7").open("ab") as library:
        library.write(b"\0libamdhip64.so\0")
    releases = add(tiny.release(tmp_path / "wheels", "0.8.99", local="+site"))
    spack = site(tmp_path, rocm, SPACK_JAX_RELEASES=releases)
    pjrt = "py-jax-rocm-pjrt@0.8.99"

    said = spack("install", pjrt, "amdgpu_target=gfx942", ok=None).text
    assert "rocBLAS has no kernels for gfx942" in said
    with nodes.removed(rocm / "amdgcn"):
        assert "reads ROCm's device bitcode" in spack("install", pjrt, ok=None).text
    assert not list(spack.folder.glob("store/*/py-jax*"))
    spack("install", pjrt, "amdgpu_target=gfx90a")
    assert "opens libamdhip64.so by that very name" in spack("load", "--sh", pjrt).stderr


@pytest.mark.slow
def test_two_majors_cannot_share_a_view(tmp_path, rocm7, rocm10, releases):
    add(tiny.release(releases.parent, "0.99.0", "rocm10", "+rocm10.0.0"))
    spack = site(tmp_path, rocm7, SPACK_JAX_RELEASES=releases)
    spack.settings["packages"]["hip"]["externals"].append(
        {"spec": "hip@10.0.0", "prefix": str(rocm10)}
    )
    spack.write_settings()
    specs = [f"py-jax-rocm-plugin@0.99.0 ^hip@{major}" for major in (7, 10)]
    env = spack.environment("env", *specs, view=True, concretizer={"unify": False})
    done = spack("-e", env, "install", ok=None)
    assert done.returncode
    assert "project to the same prefix:\n    py-jax-rocm-" in done.text


@pytest.mark.parametrize("kind", ["plugin", slow("pjrt")])
def test_an_external_gpu_wheel(tmp_path, rocm7, releases, kind):
    name, prefix = f"py-jax-rocm-{kind}", tmp_path / "external"
    in_process.install_wheels(
        releases.parent, "--prefix", prefix, "--rocm", rocm7, f"--only={kind},pjrt"
    )
    spack = site(tmp_path, rocm7, SPACK_JAX_RELEASES=releases)
    below = [{"id": f"spack-jax-{id}", "deptypes": ["run"]} for id in ("python", "venv")]
    external = spacks.external(f"{name}@0.99.0-rocm7.2.0", prefix, dependencies=below)
    spack.settings["packages"][name] = external
    spack.write_settings()
    spack("install", "py-jax+rocm")
    assert str(real.site_of(prefix)) in spack.loaded("py-jax", "echo $PYTHONPATH").stdout
    spack("test", "run", "--externals", name)


@pytest.mark.slow
def test_a_compiler_requirement_written_for_builtin(tmp_path):
    """The page has its message, and a cure that still holds for a source build."""
    page = (ROOT / "docs/guides/troubleshooting.md").read_text()
    message, cure = re.search(
        r"\| `(cannot satisfy a req.*?)` \|.*`(require: .*?)`", page
    ).groups()
    packages = {**spacks.clang(), "py-jaxlib": {"require": "%c,cxx=clang"}}
    with spacks.Spack(tmp_path / "before", packages) as spack:
        assert message in spack.refusal("py-jax")
    # The stand-in LLVM is no compiler.
    packages["py-jaxlib"] = yaml.safe_load(cure.replace("clang", "gcc"))
    with spacks.Spack(tmp_path / "after", packages) as spack:
        assert spack.solve("py-jax")["py-jaxlib"]["variants"]["build_system"] == "wheel"
        assert "gcc" in spack.solve("py-jaxlib@0.4.25 build_system=bazel")


def test_a_broken_site_table_is_refused_by_spack_too(tmp_path):
    (tmp_path / "site.json").write_text('{"format": 1, "releases": [{}]}')
    done = spacks.Spack(tmp_path, SPACK_JAX_RELEASES=tmp_path / "site.json")(
        "spec", "py-jax", ok=None
    )
    assert done.returncode
    assert 'site.json is broken at releases[0]: "name" is missing' in done.text
    assert "Traceback" not in done.text


@pytest.mark.slow
def test_a_new_jax_for_a_new_rocm_needs_no_code(tmp_path):
    project, rocm = copy_of_project(tmp_path / "project"), tmp_path / "rocm"
    mock_rocm.build(rocm, "11.0.0")
    wheels = tiny.release(tmp_path / "served", "0.99.0", "rocm11")
    with index.Index(wheels).serving() as url:
        spack_jax("release", "add", "0.99.0", "--index-url", f"{url}/simple", root=project)
        assert (
            "`jax_rocm11_plugin` | 11.0 to 11.x"
            in (project / "docs/reference/releases.md").read_text()
        )
        rows = json.loads(
            spack_jax("matrix", "--rocm=11.0.0", "--jax=0.99.0", root=project).stdout
        )["include"]
        assert [row["wheel"] for row in rows] == ["jax_rocm11_plugin", "jax_rocm11_pjrt"]
        spack = site(tmp_path, rocm, "11.0.0", project=project, SPACK_JAX_WHEEL_URL=url)
        spack("install", "py-jax+rocm")
    assert_bound(spack, rocm)
    assert (real.site_of(spack.prefix("py-jax-rocm-plugin")) / "jax_rocm11_plugin").is_dir()
    spack_jax("promote", wheels, "--to", tmp_path / "index", root=project)
    assert "jax_rocm11_pjrt-0.99.0" in (tmp_path / "index/jax-rocm11-pjrt/index.html").read_text()
