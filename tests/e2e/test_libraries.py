"""The real Flax, Optax, Orbax and the rest on the CPU. test_modules_and_views.py has more."""

import re
import sys

import pytest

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
def test_mpi4jax_on_two_ranks(tmp_path):
    spack = mpi.spack_for(tmp_path)
    real.wheelhouse(tmp_path / "wheels", real.releases("0.11.2"))
    spack("install", f"{mpi.SPEC} ^py-jax@0.11.2~rocm")
    said = mpi.on_two_ranks(spack, environment()).stdout
    assert sorted(re.findall(r"rank (\d) of 2 took part .* on cpu", said)) == ["0", "1"]
    spack("test", "run", "--alias", "mpi", "py-mpi4jax")
    assert "rank 0 of 1 took part" in spack("test", "results", "--logs", "mpi").stdout
