"""What can be known of the emulator with no ROCm. tests/gpu runs it."""

import sys

import pytest

from emulator import machine, topology
from spack_jax import ROOT
from spack_jax.host.interpreter import host_platform
from support import environment, run

COUNT = "from spack_repo.jax_rocm.guard.hardware import *; print(*amd_gpus(), kfd_fault())"


@pytest.fixture(scope="module")
def library(folder):
    """Any compiler warning fails this."""
    if host_platform() != "linux-x86_64":
        pytest.skip("the emulator is for Linux on x86_64")
    topology.write(folder / "topology")
    machine.compile_library(folder / "libemulator.so", folder / "topology")
    return folder / "libemulator.so"


@pytest.mark.parametrize("target, count", [("gfx90a", 1), ("gfx942", 2)])
@pytest.mark.slow
def test_a_process_finds_the_driver(library, target, count):
    env = environment(LD_PRELOAD=library, EMULATOR_TARGET=target, EMULATOR_GPUS=count)
    found = run(sys.executable, "-c", COUNT, env=env, cwd=ROOT).stdout.split()
    assert found == [target] * count + ["None"]


def test_the_gpu_tier_runs_only_where_it_is_named():
    def collected(*paths):
        return run(sys.executable, "-m", "pytest", "--collect-only", "-q", *paths, cwd=ROOT).stdout

    assert "tests/gpu/" in collected("tests/gpu")
    everything = collected(
        *(f"--ignore=tests/{name}" for name in ("cli", "e2e", "solver", "unit"))
    )
    assert "tests/stored/" in everything
    assert "tests/gpu/" not in everything
