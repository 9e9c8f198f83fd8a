"""Finds the packages of a new generation: in one that the folder has, or else in the home."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.installed import importable, lost_files
from spack_repo.jax_rocm.common.messages import progress
from spack_repo.jax_rocm.common.projects import normalize
from spack_repo.jax_rocm.rules.libraries import tried_bounds
from spack_repo.jax_rocm.table.entries import File
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.venvs.merging import Breaks, Offer, Packages, by_name, merged

from ..resolve.plan import Plan
from . import engines, status, store
from .record import Record


def _from_the_home(
    plan: Plan, wanted: Record, engine: str, bounds: Sequence[str] = ()
) -> tuple[Record, Offer]:
    build = engines.carry_out(plan, engine, [File(*each) for each in wanted.dependencies], bounds)
    dependencies = [[file.name, file.sha256, file.size] for file in build.dependencies]
    new = dataclasses.replace(wanted, engine=build.engine, entry=str(build.entry))
    offer = status.offer_of(plan, by_name(build.installed))
    return dataclasses.replace(new, dependencies=dependencies), offer


def _offer(plan: Plan, old: Record, wanted: Record, engine: str) -> tuple[Record, Offer]:
    """Take what the folder has or last had, if that will do."""
    known = next(
        (each for each in (old, old.before) if status.will_do(each, wanted, engine)), None
    )
    if not known:
        return _from_the_home(plan, wanted, engine)
    kept = {name: vars(known)[name] for name in ("engine", "dependencies", "entry", "revision")}
    if known.revision == wanted.revision and (offer := status.offer_in(known, plan)):
        return dataclasses.replace(wanted, **kept), offer
    try:
        again = dataclasses.replace(wanted, dependencies=known.dependencies)
        return _from_the_home(plan, again, known.engine)
    except JaxSetupError as error:
        # To go back needs no network, even to a JAX that has an older guard or a user's edit.
        offer = status.offer_in(
            known, plan, store.is_whole if known is old else lambda w: not lost_files(w.files)
        )
        if not offer:
            raise
        progress(f"warning: {plan.jax} is used as it was installed before, since {error}")
        return dataclasses.replace(wanted, **kept), offer


def packages_in(folder: Path, old: Record) -> Packages:
    """List what the folder's Python imports now."""
    return importable([*folder.glob("venv/lib/python*/site-packages"), *old.sites])


def choose(
    present: Packages, plan: Plan, old: Record, wanted: Record, engine: str
) -> tuple[Record, Packages]:
    """Return the record of a new generation, and all of its packages."""
    new, offer = _offer(
        plan, old, wanted, old.engine if engine == "auto" and old.wheels else engine
    )
    libraries = {normalize(wheel.partition(" ")[0]) for wheel in old.libraries}
    # Our libraries move with JAX, and a damaged NumPy is replaced.
    leaving = [
        name
        for name, each in present.items()
        if each.receipt
        if name in libraries or (name in offer.needed and not store.is_whole(each))
    ]
    bounds = tried_bounds(load_table(), old.of_jax["jax"]) if old.wheels else offer.bounds
    try:
        return new, merged(present, offer, leaving, bounds, status.pip_python(plan))
    except Breaks as error:
        # Another NumPy than the newest may suit both JAX and the user's packages.
        theirs = [
            each.requirement for each in error.unmet if each.by and each.name in offer.needed
        ]
        with contextlib.suppress(JaxSetupError):
            if theirs and not wanted.dependencies:
                new, offer = _from_the_home(plan, wanted, new.engine, theirs)
                return new, merged(present, offer, leaving, bounds, status.pip_python(plan))
        raise
