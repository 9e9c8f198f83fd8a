"""Runs one `jax.jit` in a new install, and each library's first step, on any GPU there is."""

from pathlib import Path

from spack_repo.jax_rocm.common.other_python import module_arguments
from spack_repo.jax_rocm.common.projects import normalize
from spack_repo.jax_rocm.guard import hardware, job
from spack_repo.jax_rocm.rules.libraries import has_trial

from ..host import activity, process
from ..host.venvs import venv_python
from ..resolve.plan import Plan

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
    command: process.Command = [venv_python(venv), "-I", "-B", *arguments]
    return process.run(command, fault, CURE, env, timeout)


def jit(plan: Plan, venv: Path) -> str:
    """Returns the line that it printed."""
    return _run(plan, venv, ["-c", _JIT], f"{plan.jax} does not run here", 600)


def first_steps(plan: Plan, venv: Path) -> str:
    """Returns the lines that they printed. Call it after `jit`: each takes most of a GPU."""
    names = list(filter(has_trial, map(normalize, plan.request.libraries)))
    if not names:
        return ""
    with activity.step("taking a first step with each library"):
        steps = [*module_arguments("trials"), "--first-step", *names]
        return _run(plan, venv, steps, f"a library does not run on {plan.jax} here", 1800)
