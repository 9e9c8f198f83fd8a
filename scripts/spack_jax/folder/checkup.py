"""Checks an install as a job will see it: with its own Python, and with this shell's variables."""

import json
import os
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, progress
from spack_repo.jax_rocm.common.installed import in_prefix
from spack_repo.jax_rocm.common.other_python import module_arguments
from spack_repo.jax_rocm.common.projects import normalize
from spack_repo.jax_rocm.doctor.finding import FAILED, WARNING, Finding
from spack_repo.jax_rocm.guard import hardware, job
from spack_repo.jax_rocm.rules.libraries import has_trial

from ..host import activity, process
from ..host.venvs import venv_python
from ..resolve.plan import Plan

#: Where these fail, nothing runs on a GPU. The others spoil some jobs only.
_FATAL = ("versions", "files", "libraries", "rocm")

_CURE = (
    "mend that; the folder was not changed. On a GPU node, ROCR_VISIBLE_DEVICES= has this "
    "check on the CPU, and `spack-jax doctor` can then look at the GPU"
)

_JIT = """
import jax, jax.numpy as jnp
result = jax.jit(lambda x: (x * x).sum())(jnp.arange(4.0))
print(f"JAX {jax.__version__}: jax.jit(lambda x: (x * x).sum())(arange(4.0)) = {result}", end=" ")
print("on", jax.devices()[0].device_kind)
"""


def _is_on_gpu(plan: Plan) -> bool:
    is_usable = hardware.amd_gpus() and not hardware.kfd_fault()
    return bool(plan.rocm and is_usable and not job.hiding("rocm"))


def _run(plan: Plan, venv: Path, arguments: list[str], fault: str, **variables: str) -> str:
    env = process.isolated(**plan.variables, **variables)
    return process.run([venv_python(venv), "-I", "-B", *arguments], fault, _CURE, env, 1800)


def _compute(plan: Plan, venv: Path, arguments: list[str], fault: str) -> str:
    """Two of these run at once, so neither may take most of the GPU's memory."""
    variables = {"JAX_PLATFORMS": "rocm" if _is_on_gpu(plan) else "cpu"}
    return _run(plan, venv, arguments, fault, **variables, XLA_PYTHON_CLIENT_PREALLOCATE="false")


def _first_steps(plan: Plan, venv: Path) -> str:
    names = list(filter(has_trial, map(normalize, plan.request.libraries)))
    if not names:
        return ""
    with activity.step("taking a first step with each library"):
        steps = [*module_arguments("trials"), "--first-step", *names]
        return _compute(plan, venv, steps, f"a library does not run on {plan.jax} here")


def _recorded(venv: Path) -> list[str]:
    """What the installer saw without this shell's LD_LIBRARY_PATH, which a job may not have."""
    if not os.environ.get("LD_LIBRARY_PATH"):
        return []
    receipts = filter(None, (each.receipt for each in in_prefix(venv)))
    return [warning for receipt in receipts for warning in receipt.warnings or []]


def _examine(plan: Plan, venv: Path) -> None:
    arguments = [*module_arguments("doctor.quick"), *plan.request.gpus]
    output = _run(plan, venv, arguments, f"{plan.jax} cannot be checked")
    findings = [Finding(**entry) for entry in json.loads(output.splitlines()[-1])]
    fatal = [each for each in findings if each.status == FAILED and each.check in _FATAL]
    if fatal:
        fault = f"{plan.jax} does not work here"
        raise JaxSetupError(fault, *(each.message for each in fatal), fatal[0].cure)
    found = [f"{e.message}; {e.cure}" for e in findings if e.status in (FAILED, WARNING)]
    for warning in dict.fromkeys([*_recorded(venv), *found]):
        progress(f"warning: {warning}")
    if plan.rocm and not _is_on_gpu(plan):
        progress("every ROCm library loads; the GPU check is skipped, as no GPU is usable here")


def run(plan: Plan, venv: Path) -> str:
    """Returns what the first `jax.jit` and the libraries' first steps printed."""
    with process.side_by_side(2) as pool:
        jit = pool.submit(_compute, plan, venv, ["-c", _JIT], f"{plan.jax} does not run here")
        steps = pool.submit(_first_steps, plan, venv)
        _examine(plan, venv)  # if all fail, this knows the cause
        return jit.result() + steps.result()
