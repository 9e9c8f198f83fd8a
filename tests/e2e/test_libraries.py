"""The real Flax, Optax, Orbax and the rest on the CPU, by every route, under the real builtin."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from spack_jax import ROOT
from spack_jax.host import tools
from spack_jax.spack_driver import site_settings
from support import PYTHON, environment, modules, mpi, real, run, spack_jax, spacks

UV = Path(sys.executable).with_name("uv")
THREE = ["py-flax", "py-optax", "py-orbax-checkpoint"]
HAS_NNX = "python -B -c 'from flax import nnx; import jax; print(jax.__version__)'"
TRAINED = r"flax: the loss fell from .* in 10 training steps on cpu"


def shell(script, cwd):
    """With the machine's own settings for its package index."""
    env = environment()
    return run("bash", "-ec", script, env={**env, "PATH": f"{env['PATH']}:{UV.parent}"}, cwd=cwd)


@pytest.fixture(scope="module")
def rocm(folder):
    real.mock(folder / "rocm", "7.2.0", real.releases("0.10.2", "7.2.0"))
    return folder / "rocm"


@pytest.fixture(scope="module")
def site(folder, rocm):
    """environments/training, with what `externals --wheels-only` writes."""
    spacks.require()
    needs = ["numpy", "scipy", "ml-dtypes", "opt-einsum", *tools.WHEEL_TOOLS.values()]
    python = real.venv(*needs, *site_settings.general_libraries()) / "bin/python"
    settings = spack_jax("externals", rocm, "--wheels-only", "--python", python).stdout
    (folder / "wheels.yaml").write_text(settings)
    spack = spacks.Spack(folder / "spack", stub=False)
    spack.env = shutil.copytree(ROOT / "environments/training", folder / "env")
    spack("-e", spack.env, "config", "add", "-f", folder / "wheels.yaml")
    spack("-e", spack.env, "concretize")
    return spack


def test_the_example_builds_nothing_but_our_own(site):
    nodes = json.loads((site.env / "spack.lock").read_text())["concrete_specs"].values()
    built = {node["name"]: node for node in nodes if "external" not in node}
    assert {node["namespace"] for node in built.values()} == {"jax_rocm"}
    assert (built["py-flax"]["version"], built["py-jax"]["version"]) == ("0.12.8", "0.10.2")


def test_wheels_only_leaves_out_what_only_a_source_build_needs(site, folder):
    packages = yaml.safe_load((folder / "wheels.yaml").read_text())["spack"]["packages"]
    assert packages["hipcub"] == {"buildable": False}
    assert all("externals" in packages[name] for name in ("rocrand", "llvm-amdgpu", "amdsmi"))


def fetch_wheels(spack):
    for node in json.loads((spack.env / "spack.lock").read_text())["concrete_specs"].values():
        if "external" not in node and node["name"] != "jax-venv":
            real.fetch_package(node["name"], node["version"])


@pytest.fixture(scope="module")
def module(site):
    """The name of the example's module, once Spack has installed it."""
    fetch_wheels(site)
    site("-e", site.env, "install")
    site("-e", site.env, "module", "tcl", "refresh", "-y")
    (path,) = site.env.glob("modules/tcl/jax/0.10.2-rocm7.2.0-flax0.12.8-*")
    return f"jax/{path.name}"


def test_flax_trains_from_the_examples_module(site, module):
    script = f"""
        {modules.using("tcl", site.env)}
        module load {module}
        python -Bm spack_repo.jax_rocm.trials --first-step flax
        python -Bc 'import flax; print(flax.__file__)'
        echo "${{LLVM_PATH-unset}} ${{HIP_DEVICE_LIB_PATH-unset}}"
    """
    *said, place, variables = shell(script, ROOT).stdout.splitlines()
    assert re.search(TRAINED, "\n".join(said))
    assert re.match(rf"{site.folder}/store/.*/py-flax-0.12.8-", place)
    assert variables == "unset unset", "only a JAX that runs ROCm's linker needs them"


@pytest.mark.slow
@pytest.mark.parametrize("kind", modules.KINDS)
def test_the_examples_module_holds_a_users_installers(site, module, tmp_path, kind):
    site("-e", site.env, "module", kind, "refresh", "-y")
    script = f"""
        export UV_CONSTRAINT=$PWD/own.txt && echo 'tqdm<4.67' > own.txt
        {modules.using(kind, site.env)}
        module load {module}
        (cd {ROOT} && python -Bm spack_repo.jax_rocm.trials --first-step flax)
        jax-venv mine && jax-venv mine && source mine/bin/activate
        uv pip install numpyro
        pip install flax==0.12.12 && exit 1
        uv pip install flax==0.12.12 && exit 1
        uv pip freeze
        {HAS_NNX}
        module unload jax && echo $UV_CONSTRAINT
    """
    output = shell(script, tmp_path).stdout
    assert re.search(TRAINED, output)
    assert re.search(r"\ntqdm==4\.66", output)
    assert output.endswith(f"\n0.10.2\n{tmp_path}/own.txt\n")


@pytest.mark.slow
def test_every_library_installs_and_spack_test_runs_its_trial(site):
    site.env = shutil.copytree(site.env, site.folder / "all", ignore=shutil.ignore_patterns(".*"))
    site("-e", site.env, "add", "py-diffrax", "py-numpyro", "py-chex")
    site("-e", site.env, "concretize")
    fetch_wheels(site)
    site("-e", site.env, "install")
    packages = [*THREE, "py-chex", "py-diffrax", "py-equinox", "py-numpyro", "py-tensorstore"]
    site("-e", site.env, "test", "run", "--alias", "all", *packages)
    log = site("test", "results", "--logs", "all").stdout
    assert re.search(TRAINED, log)
    assert len(re.findall(r"PASSED: \w+::test_trial", log)) == 7


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["spack", "venv"])
def test_one_command_from_a_bundle(rocm, folder, tmp_path, engine):
    spacks.require()
    bundle = folder / "bundle"
    if not bundle.exists():
        spack_jax("bundle", "py-jax+rocm", *THREE, "--rocm=7.2.0", "--to", bundle)
    env = environment(SPACK_JAX_HOME=tmp_path / "home", PIP_NO_INDEX=1, GIT_ALLOW_PROTOCOL="none")
    spacks.copy_builtins_index(tmp_path / "home/cache")
    places = ["--from", bundle, "--rocm", rocm, f"--engine={engine}"]
    done = run(sys.executable, bundle / "spack-jax", "install", *places, env=env, cwd=tmp_path)
    assert re.search(TRAINED, done.stdout)
    assert "restored a checkpoint" in done.stdout
    assert (tmp_path / "jax-env/spack.lock").exists() == (engine == "spack")

    shutil.rmtree(tmp_path / "jax-env")
    spack_jax("gc", env=env)
    assert not list(tmp_path.glob("home/store/**/*.dist-info"))


@pytest.mark.slow
@pytest.mark.parametrize("installer", ["pip", "uv pip"])
def test_a_users_own_flax_leaves_the_jax_in_use(rocm, tmp_path, installer):
    spack_jax("install", "py-jax@0.10.2", "--rocm", rocm, "--engine=venv", cwd=tmp_path)
    script = f"source jax-env/activate; {installer} install flax; {HAS_NNX}"
    assert shell(script, tmp_path).stdout.endswith("0.10.2\n")
    own = {
        path.name
        for path in (tmp_path / f"jax-env/venv/lib/python{PYTHON}/site-packages").iterdir()
    }
    assert "flax" in own
    assert not own & {"jax", "jaxlib", "numpy", "gcsfs"}


@pytest.mark.slow
def test_mpi4jax_on_two_ranks(tmp_path):
    spack = mpi.spack_for(tmp_path)
    real.wheelhouse(tmp_path / "wheels", real.releases("0.11.2"))
    spack("install", f"{mpi.SPEC} ^py-jax@0.11.2~rocm")
    said = mpi.on_two_ranks(spack, environment()).stdout
    assert sorted(re.findall(r"rank (\d) of 2 took part .* on cpu", said)) == ["0", "1"]
    spack("test", "run", "--alias", "mpi", "py-mpi4jax")
    assert "rank 0 of 1 took part" in spack("test", "results", "--logs", "mpi").stdout
