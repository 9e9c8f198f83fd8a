"""Checks an install as a job will see it: with its own Python, and with this shell's variables."""

import contextlib
import json
import os
import platform
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, files, progress
from spack_repo.jax_rocm.common.collector import collecting_less
from spack_repo.jax_rocm.common.installed import in_prefix
from spack_repo.jax_rocm.common.other_python import module_arguments
from spack_repo.jax_rocm.common.projects import normalize
from spack_repo.jax_rocm.doctor.finding import FAILED, WARNING, Finding
from spack_repo.jax_rocm.guard import hardware, job
from spack_repo.jax_rocm.rules.libraries import has_trial

from ..host import activity, process
from ..host.venvs import venv_python
from ..resolve.plan import Plan
from . import store

#: Where these fail, nothing runs on a GPU. The others spoil some jobs only.
_FATAL = ("versions", "files", "libraries", "rocm")

_CURE = (
    "mend that; the folder was not changed. On a GPU node, ROCR_VISIBLE_DEVICES= has this "
    "check on the CPU, and `spack-jax doctor` can then look at the GPU"
)

#: How the variables begin that may change what a library does.
_STEERING = ("LD_", "JAX_", "XLA_", "FLAX_")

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
    """`arguments` begin with `-c`."""
    env = process.isolated(**plan.variables, **variables)
    arguments = collecting_less(*arguments[1:])
    return process.run([venv_python(venv), "-I", "-B", *arguments], fault, _CURE, env, 1800)


def _compute(plan: Plan, venv: Path, arguments: list[str], fault: str) -> str:
    """Two of these run at once, so neither may take most of the GPU's memory."""
    variables = {"JAX_PLATFORMS": "rocm" if _is_on_gpu(plan) else "cpu"}
    return _run(plan, venv, arguments, fault, **variables, XLA_PYTHON_CLIENT_PREALLOCATE="false")


def _take_first_steps(plan: Plan, venv: Path, names: list[str]) -> str:
    with activity.step("taking a first step with each library"):
        steps = [*module_arguments("trials"), "--first-step", *names]
        return _compute(plan, venv, steps, f"a library does not run on {plan.jax} here")


def _first_steps(plan: Plan, venv: Path, is_new: bool) -> str:
    """They take seconds, so a new folder does not repeat what the same files did on this CPU."""
    names = list(filter(has_trial, map(normalize, plan.request.libraries)))
    if not names:
        return ""
    if not is_new or _is_on_gpu(plan):
        return _take_first_steps(plan, venv, names)
    wheels = [each.receipt for each in in_prefix(venv)]
    variables = sorted(each for each in os.environ.items() if each[0].startswith(_STEERING))
    facts = names, wheels, plan.python.key, platform.node(), variables
    passed = store.entry(store.unpacked(), "first-steps", *facts)
    if passed.exists():
        return passed.read_text("utf-8").replace("\n", " (in an earlier folder)\n")
    said = _take_first_steps(plan, venv, names)
    with contextlib.suppress(OSError):  # a home may be read-only
        files.write_text(passed, said)
    return said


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


def run(plan: Plan, venv: Path, is_new: bool = False) -> str:
    """Returns what the first `jax.jit` and the libraries' first steps printed.

    A venv `is_new` if all its packages have just come from the home.
    """
    with process.side_by_side(2) as pool:
        jit = pool.submit(_compute, plan, venv, ["-c", _JIT], f"{plan.jax} does not run here")
        steps = pool.submit(_first_steps, plan, venv, is_new)
        _examine(plan, venv)  # if all fail, this knows the cause
        return jit.result() + steps.result()
