"""Brings a folder in line with a plan, and tells the user how that went."""

import contextlib
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.messages import progress
from spack_repo.jax_rocm.table.entries import File

from ..resolve.plan import Plan
from . import access, activation, checkup, migrations, register, status
from .change import change_folder
from .record import read_record


def _announce(plan: Plan) -> None:
    progress(f"chose {plan.jax} for {plan.rocm or 'the CPU'}, Python {plan.python.tag}")
    if plan.libraries:
        progress(f"  with {', '.join(map(str, plan.libraries))}")
    if not plan.passed_over:
        return
    # The newest of all, then the newest and the oldest that have wheels for this ROCm's major.
    telling = [plan.passed_over[0]]
    near = [verdict for verdict in plan.passed_over if verdict.is_near]
    if near:
        telling += [near[0], near[-1]]
    for version, reason in {verdict.version: verdict.reason for verdict in telling}.items():
        progress(f"  not {version}: {reason}")


def _check_as_it_is(path: Path, plan: Plan) -> str:
    record = read_record(path)
    progress(f"nothing to do: {path} has {', '.join(record.wheels)}")
    register.add(path, record.uses)
    return checkup.run(plan, path / "venv", record.receipts)


def _take_over(path: Path, plan: Plan, engine: str, dependencies: Sequence[File]) -> str:
    """Change a folder of an older format. If it has what is asked for, a failure is no fault."""
    old, wanted = read_record(path), status.wanted_record(path, plan)
    progress(f"taking over {path}, which an older spack-jax made")
    # If the old JAX cannot be taken over as it is, it did not work anyway.
    with contextlib.suppress(JaxSetupError):
        for step in migrations.steps_before(old, plan):
            change_folder(path, step, old.engine)
    try:
        return change_folder(path, plan, engine, dependencies)
    except JaxSetupError as error:
        is_same = (old.asked, old.wheels) == (wanted.asked, wanted.wheels)
        if not is_same or engine not in ("auto", old.engine):
            raise
        progress(f"warning: it stays as it is, since {error}")
        return _check_as_it_is(path, plan)


def update_folder(given: Path, plan: Plan, engine: str, dependencies: Sequence[File] = ()) -> None:
    """Call it while holding the folder's lock."""
    path = given.resolve()
    old = read_record(path)
    if status.is_current(path, plan, status.wanted_record(path, plan, dependencies), engine):
        result = _check_as_it_is(path, plan)
    else:
        _announce(plan)
        if migrations.is_of_format_1(old):
            result = _take_over(path, plan, engine, dependencies)
        else:
            result = change_folder(path, plan, engine, dependencies)
    new = read_record(path)
    access.warn_of_barriers(path, plan, new.sites)
    names = {release.name for release in plan.libraries}
    if gone := [wheel for wheel in old.libraries if wheel.partition(" ")[0] not in names]:
        progress(f"warning: {', '.join(gone)} left, since {plan.request.text} does not name them")
    if new.previous != old.previous:
        progress(f"`spack-jax rollback --dir {shlex.quote(str(given))}` goes back to {new.before}")
    print(f"To use it: source {shlex.quote(os.path.join(given, activation.ACTIVATE))}")
    print(result, end="")
