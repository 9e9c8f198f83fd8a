"""The real Flax, Optax, Orbax and the rest on the CPU. test_modules_and_views.py has more."""

import re
import sys

import pytest

from spack_jax import ROOT
from support import environment, mpi, real, run, spack_jax, spacks
from support.flax_user import HAS_NNX, THREE, TRAINED, shell


@pytest.fixture(scope="module")
def rocm(folder):
    real.mock(folder / "rocm", "7.2.0", real.releases("0.10.2", "7.2.0"))
    return folder / "rocm"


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

    spack_jax("gc", env=env)
    assert shell(f"source jax-env/activate; {HAS_NNX}", tmp_path).stdout == "0.10.2\n"


@pytest.mark.slow
@pytest.mark.parametrize("installer", ["pip", "uv pip"])
def test_a_users_own_flax_leaves_the_jax_in_use(rocm, tmp_path, installer):
    spack_jax("install", "py-jax@0.10.2", "--rocm", rocm, "--engine=venv", cwd=tmp_path)
    script = f"source jax-env/activate; {installer} install flax; {HAS_NNX}"
    assert shell(script, tmp_path).stdout.endswith("0.10.2\n")
    assert not list(tmp_path.glob("jax-env/venv/lib/*/*/gcsfs"))


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["spack", "venv"])
@pytest.mark.parametrize("release, jax", [("6.3.4", "0.5.0"), ("6.4.3", "0.4.35")])
def test_one_command_on_rocm_6(tmp_path, release, jax, engine):
    real.mock(tmp_path / "rocm", release, real.releases(jax, release))
    home = {"SPACK_JAX_HOME": spacks.new_home(tmp_path / "home")} if engine == "spack" else {}
    places = ["--rocm", tmp_path / "rocm", f"--engine={engine}"]
    done = spack_jax(
        "install", "py-jax+rocm", *THREE, *places, env=environment(**home), cwd=tmp_path
    )
    assert re.search(TRAINED, done.stdout)
    assert "restored a checkpoint" in done.stdout
    assert shell(f"source jax-env/activate; {HAS_NNX}", tmp_path).stdout == f"{jax}\n"


@pytest.mark.slow
def test_a_users_own_flax_and_orbax_work_on_rocm_6(tmp_path):
    """Left alone, uv takes Flax 0.10.4 and Orbax 0.11.24. Both fail on JAX 0.5.0."""
    real.mock(tmp_path / "rocm", "6.3.4", real.releases("0.5.0", "6.3.4"))
    spack_jax("install", "--rocm", tmp_path / "rocm", "--engine=venv", cwd=tmp_path)
    trial = f"PYTHONPATH={ROOT} python -Bm spack_repo.jax_rocm.trials --first-step flax"
    script = f"source jax-env/activate; uv pip install flax; JAX_PLATFORMS=cpu {trial}"
    assert re.search(TRAINED, shell(script, tmp_path).stdout)


@pytest.mark.slow
def test_mpi4jax_on_two_ranks(tmp_path):
    spack = mpi.spack_for(tmp_path)
    real.wheelhouse(tmp_path / "wheels", real.releases(mpi.NEWEST_JAX))
    spack("install", f"{mpi.SPEC} ^py-jax@{mpi.NEWEST_JAX}~rocm")
    said = mpi.on_two_ranks(spack, environment()).stdout
    assert sorted(re.findall(r"rank (\d) of 2 took part .* on cpu", said)) == ["0", "1"]
    spack("test", "run", "--alias", "mpi", "py-mpi4jax")
    assert "rank 0 of 1 took part" in spack("test", "results", "--logs", "mpi").stdout
