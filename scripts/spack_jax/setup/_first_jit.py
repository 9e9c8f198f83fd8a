"""Runs one `jax.jit` in a new install, and each library's first step, on any GPU there is."""

from __future__ import annotations

from pathlib import Path

from spack_repo.jax_rocm._guard import hardware, job
from spack_repo.jax_rocm.errors import progress
from spack_repo.jax_rocm.fit._libraries import has_trial
from spack_repo.jax_rocm.naming import normalize

from .. import _trial_run, process, tools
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
    """Returns the lines that they printed."""
    is_usable = hardware.amd_gpus() and not hardware.kfd_fault()
    on_gpu = plan.rocm and is_usable and not job.hiding("rocm")
    if plan.rocm and not on_gpu:
        progress(
            "every ROCm library loads; the GPU check is skipped, as there is no usable GPU here"
        )
    python: process.Command = [tools.venv_python(venv), "-I", "-B"]
    env = process.isolated(**plan.variables, JAX_PLATFORMS="rocm" if on_gpu else "cpu")
    fault = f"{plan.jax} does not run here"
    printed = process.run([*python, "-c", _JIT], fault, CURE, env, timeout=600)
    if names := list(filter(has_trial, map(normalize, plan.request.libraries))):
        steps = _trial_run.arguments("--first-step", *names)
        with process.step("taking a first step with each library"):
            fault = f"a library does not run on {plan.jax} here"
            printed += process.run([*python, *steps], fault, CURE, env, timeout=1800)
    return printed
