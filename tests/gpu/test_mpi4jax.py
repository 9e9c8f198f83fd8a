"""Our patch gives mpi4jax a bridge for ROCm. Two ranks exchange arrays that lie on the GPU."""

import re
import shutil

import pytest

from spack_jax.spack_driver import externals
from spack_repo.jax_rocm.toolkit.discovery import open_toolkit
from support import environment, mpi, real, run


@pytest.fixture(scope="module")
def spack(install, folder):
    """With the ROCm, the Python and the JAX of the tier's install."""
    variables = install.variables
    rocm = open_toolkit("rocm", [variables.get("ROCM_PATH", "/opt/rocm")])
    python = shutil.which("python3", path=environment(**variables)["PATH"])
    spack = mpi.spack_for(folder, python, externals.of_rocm([rocm]), **variables)
    spack("install", f"{mpi.SPEC} ^py-mpi4jax+rocm ^{install.spec}")
    return spack


def test_every_operation_on_two_ranks(spack, install):
    """The trial has allreduce with its gradient, sendrecv, alltoall and the nine others."""
    said = mpi.on_two_ranks(spack, install.environment(1, MPI4JAX_DEBUG=1)).stdout
    devices = dict(re.findall(r"rank (\d) of 2 took part .* on (.+)", said))
    assert set(devices) == {"0", "1"}
    assert "cpu" not in devices.values()
    for operation in ("Allreduce", "Sendrecv", "Alltoall"):
        assert re.search(rf"MPI_{operation} \(GPU\)", said)


def test_it_has_no_other_bridge(spack):
    bridges = real.site_of(spack.prefix("py-mpi4jax")).rglob("mpi_xla_bridge_*.so")
    assert sorted(re.split("[_.]", path.name)[3] for path in bridges) == ["cpu", "rocm"]


def test_the_switch_for_gpu_aware_mpi_refuses_what_it_cannot_read(spack, install):
    env = install.environment(1, MPI4JAX_USE_ROCM_MPI="perhaps")
    assert "set it to 1 if your MPI can" in mpi.on_two_ranks(spack, env, ok=None).text


def test_crays_gpu_transport_is_linked_and_loaded_before_mpi_starts(spack, install, tmp_path):
    """This comes last, since it changes Spack's settings."""
    transport = mpi.as_crays(spack, tmp_path)
    spack("install", "--fresh", f"{mpi.SPEC} ^py-mpi4jax+rocm ^{install.spec} ^cray-mpich+rocm")
    prefix = spack.prefix("jax-venv ^cray-mpich")
    (bridge,) = real.site_of(spack.prefix("py-mpi4jax ^cray-mpich")).rglob(
        "mpi_xla_bridge_rocm*.so"
    )
    assert f"{transport.name} => {transport}" in run("ldd", bridge).stdout
    code = "import ctypes; print(hasattr(ctypes.CDLL(None), 'mpix_gtl_init'))"
    for value, expected in ((1, "True\n"), (0, "False\n")):
        env = install.environment(1, MPICH_GPU_SUPPORT_ENABLED=value)
        assert run(prefix / "bin/python", "-c", code, env=env).stdout == expected
