"""Checks an install as a job will see it: with its own Python, and with this shell's variables."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.messages import progress
from spack_repo.jax_rocm.common.other_python import module_arguments
from spack_repo.jax_rocm.common.receipt import read_receipt
from spack_repo.jax_rocm.doctor.finding import FAILED, WARNING, Finding

from ..host import process
from ..host.venvs import venv_python
from ..resolve.plan import Plan
from . import first_jit

#: Where these fail, nothing runs on a GPU. The others spoil some jobs only.
_FATAL = ("versions", "files", "libraries", "rocm")


def _recorded(receipts: Sequence[str]) -> list[str]:
    """What the installer saw without this shell's LD_LIBRARY_PATH, which a job may not have."""
    if not os.environ.get("LD_LIBRARY_PATH"):
        return []
    found = (read_receipt(Path(path).parent) for path in receipts)
    return [warning for receipt in found if receipt for warning in receipt.warnings or []]


def _examine(plan: Plan, venv: Path, receipts: Sequence[str]) -> None:
    command = [venv_python(venv), "-I", "-B", *module_arguments("doctor.quick")]
    output = process.run(
        [*map(str, command), *plan.request.gpus],
        f"{plan.jax} cannot be checked",
        first_jit.CURE,
        process.isolated(**plan.variables),
        timeout=1800,
    )
    findings = [Finding(**entry) for entry in json.loads(output.splitlines()[-1])]
    fatal = [each for each in findings if each.status == FAILED and each.check in _FATAL]
    if fatal:
        fault = f"{plan.jax} does not work here"
        raise JaxSetupError(fault, *(each.message for each in fatal), fatal[0].cure)
    found = [f"{e.message}; {e.cure}" for e in findings if e.status in (FAILED, WARNING)]
    for warning in dict.fromkeys([*_recorded(receipts), *found]):
        progress(f"warning: {warning}")
    if plan.rocm and not first_jit.is_on_gpu(plan):
        progress(
            "every ROCm library loads; the GPU check is skipped, as there is no usable GPU here"
        )


def run(plan: Plan, venv: Path, receipts: Sequence[str]) -> str:
    """Returns what the first `jax.jit` and the libraries' first steps printed."""
    with process.side_by_side(1) as pool:
        jitting = pool.submit(first_jit.jit, plan, venv)
        _examine(plan, venv, receipts)  # if both fail, this knows the cause
        return jitting.result() + first_jit.first_steps(plan, venv)
