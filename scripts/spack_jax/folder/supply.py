"""Finds the packages of a new generation: in one that the folder has, or else in the home."""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, progress
from spack_repo.jax_rocm.common.installed import Distribution, importable, lost_files
from spack_repo.jax_rocm.rules.libraries import tried_bounds
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.venvs.merging import Breaks, Offer, Packages, merged

from ..host import tools
from ..resolve.plan import Plan
from . import engines, status, store
from .record import Record


def _from_the_home(plan: Plan, wanted: Record, bounds: Sequence[str] = ()) -> tuple[Record, Offer]:
    record, installed = engines.carry_out(plan, wanted, bounds)
    return record, status.offer_of(plan, installed)


def _has_every_file(wheel: Distribution) -> bool:
    return not lost_files(wheel.files)


def _offer(plan: Plan, old: Record, wanted: Record) -> tuple[Record, Offer]:
    """Take what the folder has or last had, if that will do."""
    known = next((each for each in (old, old.before) if status.will_do(each, wanted)), None)
    if not known:
        return _from_the_home(plan, wanted)
    wanted = dataclasses.replace(wanted, dependencies=known.dependencies, entry=known.entry)
    if known.revision == wanted.revision and (offer := status.offer_in(known, plan)):
        return wanted, offer
    try:
        return _from_the_home(plan, wanted)
    except JaxSetupError as error:
        # To go back needs no network, even to a JAX that has an older guard or a user's edit.
        offer = status.offer_in(known, plan, store.is_whole if known is old else _has_every_file)
        if not offer:
            raise
        progress(f"warning: {plan.jax} is used as it was installed before, since {error}")
        return dataclasses.replace(wanted, revision=known.revision), offer


def packages_in(folder: Path, old: Record) -> Packages:
    """List what the folder's Python imports now."""
    return importable([*folder.glob("venv/lib/python*/site-packages"), *old.sites])


def choose(present: Packages, plan: Plan, old: Record, wanted: Record) -> tuple[Record, Packages]:
    """Return the record of a new generation, and all of its packages."""
    (new, offer), python = _offer(plan, old, wanted), tools.pip_python(plan.python)
    # Our libraries move with JAX, and a damaged NumPy is replaced.
    ours = [name for name, each in present.items() if each.receipt]
    leaving = [name for name in ours if name in old.libraries]
    leaving += (n for n in ours if n in offer.needed and not store.is_whole(present[n]))
    bounds = tried_bounds(load_table(), old.versions["jax"]) if old.wheels else offer.bounds
    try:
        return new, merged(present, offer, leaving, bounds, python)
    except Breaks as error:
        # Another NumPy than the newest may suit both JAX and the user's packages.
        theirs = [text for by, name, text in error.unmet if by and name in offer.needed]
        with contextlib.suppress(JaxSetupError):
            if theirs and not wanted.dependencies:
                new, offer = _from_the_home(plan, wanted, theirs)
                return new, merged(present, offer, leaving, bounds, python)
        raise
