"""Brings a folder in line with a plan, and tells the user how that went."""

from __future__ import annotations

import contextlib
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from spack_repo.jax_rocm.errors import JaxSetupError, progress
from spack_repo.jax_rocm.table import File

from . import _activation, _checkup, _defaults, _place, _register, _state
from .folder import Folder, _asked
from .plan import Plan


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
    state = _state.read(path)
    progress(f"nothing to do: {path} has {', '.join(state.wheels)}")
    _register.add(path, state.uses)
    return _checkup.run(plan, path / "venv", state.receipts)


def _take_over(path: Path, plan: Plan, engine: str, dependencies: Sequence[File]) -> str:
    """For a folder of format 1."""
    old = _state.read(path)
    progress(f"taking over {path}, which an older spack-jax made")
    if old.engine == "venv" and old.plugin and old.plugin != (plan.plugin and plan.plugin.name):
        # The old plugin leaves the venv only after the switch, and JAX would find it meanwhile.
        # If the old JAX cannot be taken over as it is, it did not work anyway.
        with contextlib.suppress(JaxSetupError):
            Folder(path, _defaults.plan_of(old, plan.python)).fill(old.engine)
    try:
        return Folder(path, plan, dependencies).fill(engine)
    except JaxSetupError as error:
        is_same = old.asked == _asked(plan, path) and old.wheels == list(map(str, plan.releases))
        if not is_same or engine not in ("auto", old.engine):
            raise
        progress(f"warning: it stays as it is, since {error}")
        return _check_as_it_is(path, plan)


def bring_about(given: Path, plan: Plan, engine: str, dependencies: Sequence[File] = ()) -> None:
    """Call it while holding the folder's lock."""
    path = given.resolve()
    old, folder = _state.read(path), Folder(path, plan, dependencies)
    if folder.is_current(engine):
        result = _check_as_it_is(path, plan)
    else:
        _announce(plan)
        if old.wheels and old.format < _state.FORMAT:
            result = _take_over(path, plan, engine, dependencies)
        else:
            result = folder.fill(engine)
    new = _state.read(path)
    _place.warn_of_barriers(path, plan, new.sites)
    names = {release.name for release in plan.libraries}
    if gone := [wheel for wheel in old.libraries if wheel.partition(" ")[0] not in names]:
        progress(f"warning: {', '.join(gone)} left, since {plan.request.text} does not name them")
    if new.previous != old.previous:
        progress(f"`spack-jax rollback --dir {shlex.quote(str(given))}` goes back to {new.before}")
    print(f"To use it: source {shlex.quote(os.path.join(given, _activation.ACTIVATE))}")
    print(result, end="")
