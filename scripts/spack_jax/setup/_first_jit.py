"""Runs one `jax.jit` in a new install, and each library's first step, on any GPU there is."""

from __future__ import annotations

from pathlib import Path

from spack_repo.jax_rocm._guard import hardware, job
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


def is_on_gpu(plan: Plan) -> bool:
    is_usable = hardware.amd_gpus() and not hardware.kfd_fault()
    return bool(plan.rocm and is_usable and not job.hiding("rocm"))


def _run(plan: Plan, venv: Path, arguments: list[str], fault: str, timeout: float) -> str:
    env = process.isolated(**plan.variables, JAX_PLATFORMS="rocm" if is_on_gpu(plan) else "cpu")
    command: process.Command = [tools.venv_python(venv), "-I", "-B", *arguments]
    return process.run(command, fault, CURE, env, timeout)


def jit(plan: Plan, venv: Path) -> str:
    """Returns the line that it printed."""
    return _run(plan, venv, ["-c", _JIT], f"{plan.jax} does not run here", 600)


def first_steps(plan: Plan, venv: Path) -> str:
    """Returns the lines that they printed. Call it after `jit`: each takes most of a GPU."""
    names = list(filter(has_trial, map(normalize, plan.request.libraries)))
    if not names:
        return ""
    with process.step("taking a first step with each library"):
        steps = _trial_run.arguments("--first-step", *names)
        return _run(plan, venv, steps, f"a library does not run on {plan.jax} here", 1800)
