"""The GPU that the tier runs on, and the JAX that the README's first command installs for it."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from emulator import machine
from spack_repo.jax_rocm.guard import hardware
from support import SCRIPTS, environment, run, spacks

GPUS = hardware.amd_gpus()
EMULATED_TARGET = os.environ.get("EMULATOR_TARGET", "gfx90a")


def pytest_terminal_summary(terminalreporter):
    """So that nobody takes a pass on the emulator for one on the machine's hardware."""
    where = f"this machine's {', '.join(GPUS)}" if GPUS else f"an EMULATED {EMULATED_TARGET}"
    terminalreporter.write_line(f"tests/gpu computes on {where}")


@dataclass
class Install:
    folder: Path
    variables: dict
    output: str
    #: What asks for the same JAX.
    spec: str

    def command(self, *words):
        """As a user runs it, after `source activate`."""
        return ["bash", "-ec", 'source "$0"; exec "$@"', self.folder / "activate", *words]

    def environment(self, gpus, **changes):
        """Skips the test if the machine has fewer GPUs."""
        if 0 < len(GPUS) < gpus:
            pytest.skip(f"this machine has fewer than {gpus} GPUs")
        return environment(**{**self.variables, "EMULATOR_GPUS": gpus, **changes})


def _variables():
    if GPUS:
        rocm = os.environ["SPACK_JAX_TEST_ROCM"]
        variables = {"ROCM_PATH": rocm} if rocm else {}
        # A site's jobs see its ROCm module's paths, and its Python may need them.
        variables["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH", "")
        return {**variables, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    if not machine.is_set_up():
        pytest.fail(
            "this machine shows no AMD GPU; run this on a GPU node, "
            "or set up the emulator with `scripts/dev -m emulator`",
            pytrace=False,
        )
    machine.set_up()
    return machine.variables()


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """SPACK_JAX_TEST_SPEC names another JAX than the newest that fits."""
    if os.environ.get("SPACK_JAX_REQUIRE_SPACK") == "1":
        spacks.require()
    variables, folder = _variables(), tmp_path_factory.mktemp("install")
    spec = os.environ.get("SPACK_JAX_TEST_SPEC", "")
    done = run(
        SCRIPTS / "spack-jax", "install", *spec.split(), cwd=folder, env=environment(**variables)
    )
    yield Install(folder / "jax-env", variables, done.stdout, spec or "py-jax+rocm")
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def stack(install, tmp_path_factory):
    """The same with Flax, Optax and Orbax."""
    folder, libraries = (
        tmp_path_factory.mktemp("stack"),
        ["py-flax", "py-optax", "py-orbax-checkpoint"],
    )
    command = [SCRIPTS / "spack-jax", "install", install.spec, *libraries]
    done = run(*command, cwd=folder, env=install.environment(1))
    yield replace(install, folder=folder / "jax-env", output=done.stdout)
    shutil.rmtree(folder)


@pytest.fixture
def emulated():
    if GPUS:
        pytest.skip("this is about the emulator and Debian's ROCm")
