"""Real builtin with CPU releases, old and new."""

import pytest

from spack_repo.jax_rocm.table.loading import load_table
from support import real, spacks

NEWEST = load_table().select("jax")[-1].version
JIT = "python -c 'import jax; print(jax.__version__, jax.jit(lambda x: x * 2)(21))'"


@pytest.mark.slow
@pytest.mark.parametrize("version", ["0.4.26", "0.5.3", NEWEST])
def test_cpu(tmp_path, version):
    real.wheelhouse(tmp_path / "wheels", real.releases(version))
    spack = spacks.Spack(tmp_path, spacks.python(), stub=False, fence=["py-jax", "py-jaxlib"])
    spack("install", "--test=root", f"py-jax@={version}")
    assert spack.loaded("py-jax", JIT).stdout == f"{version} 42\n"
