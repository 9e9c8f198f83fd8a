"""Runs one `jax.jit` in a new install, on the GPU if there is one."""

from __future__ import annotations

from pathlib import Path

from spack_repo.jax_rocm._guard import hardware, job
from spack_repo.jax_rocm.errors import progress

from .. import process, tools
from .plan import Plan

CURE = (
    "mend that; the folder was not changed. On a GPU node, ROCR_VISIBLE_DEVICES= has this "
    "check on the CPU, and `spack-jax doctor` can then look at the GPU"
)

_JIT = """
import jax, jax.numpy as jnp
result = jax.jit(lambda x: (x * x).sum())(jnp.arange(4.0))
print(f"JAX {jax.__version__}: jax.jit(lambda x: (x * x).sum())(arange(4.0)) = {result}", end=" ")
print("on", jax.devices()[0].device_kind)
"""


def run(plan: Plan, venv: Path) -> str:
    """Returns the line that it printed."""
    is_usable = hardware.amd_gpus() and not hardware.kfd_fault()
    on_gpu = plan.rocm and is_usable and not job.hiding("rocm")
    if plan.rocm and not on_gpu:
        progress(
            "every ROCm library loads; the GPU check is skipped, as there is no usable GPU here"
        )
    return process.run(
        [tools.venv_python(venv), "-I", "-B", "-c", _JIT],
        f"{plan.jax} does not run here",
        CURE,
        process.isolated(**plan.variables, JAX_PLATFORMS="rocm" if on_gpu else "cpu"),
        timeout=600,
    )
