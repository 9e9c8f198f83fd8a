"""Brings a folder in line with a plan, and tells the user how that went."""

import contextlib
import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from spack_repo.jax_rocm.common import locks, permissions, progress
from spack_repo.jax_rocm.common.installed import importable
from spack_repo.jax_rocm.table.entries import File
from spack_repo.jax_rocm.venvs.activation import ACTIVATE
from spack_repo.jax_rocm.venvs.own_venv import require_plain_path

from ..resolve.plan import Plan
from . import checkup, generations, register, status
from .change import change_folder
from .record import FORMAT, read_record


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


def update_folder(given: Path, plan: Plan, engine: str, dependencies: Sequence[File] = ()) -> None:
    """Call it within `opened`."""
    path = given.resolve()
    old = read_record(path)
    engine = old.engine if engine == "auto" and old.wheels else engine
    wanted = status.wanted_record(path, plan, engine).with_dependencies(dependencies)
    if status.is_current(path, plan, old, wanted):
        progress(f"nothing to do: {path} has {', '.join(old.wheels)}")
        result = checkup.run(plan, path / "venv")
    else:
        _announce(plan)
        if old.format < FORMAT:
            progress(f"taking over {path}, which an older spack-jax made")
        result = change_folder(path, plan, old, wanted)
    new = read_record(path)
    register.add(path)
    generations.prune(path, [*new.sites, *new.before.sites])
    if left := sorted(set(old.libraries).difference(new.libraries) & set(importable(new.sites))):
        progress(f"note: {', '.join(left)} stay in {path}, since your own packages need them")
    if given.is_absolute():  # one beside the user's own files is not meant for others
        permissions.tell_of_barrier(path, Path(plan.python.base_prefix))
    if new.previous != old.previous:
        progress(f"`spack-jax rollback --dir {shlex.quote(str(given))}` goes back to {new.before}")
    print(f"To use it: source {shlex.quote(os.path.join(given, ACTIVATE))}")
    print(result, end="")


@contextlib.contextmanager
def opened(given: Path) -> Iterator[Path]:
    """Hold a folder against other runs, and yield its real path."""
    path = given.resolve()
    require_plain_path(path)
    with locks.locked(path):
        generations.settle(path)
        yield path
