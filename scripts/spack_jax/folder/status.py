"""Compares what a folder has, or had, with what a plan wants."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.common.installed import Distribution, importable
from spack_repo.jax_rocm.common.projects import normalize, parse_name
from spack_repo.jax_rocm.common.requirements import split_requirement, without_extras
from spack_repo.jax_rocm.common.wheel_names import split_file_name
from spack_repo.jax_rocm.rules.libraries import tried_bounds
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.venvs.equipment import share_of
from spack_repo.jax_rocm.venvs.merging import Offer, is_users_own, unmet_in

from ..host import tools
from ..host.venvs import venv_python
from ..resolve.plan import Plan
from . import store
from .record import RECORD, Record, record_text, spare_record

#: In a generation's share: all of its files that belong to no package.
LISTING = "files.txt"


def wanted_record(folder: Path, plan: Plan, engine: str) -> Record:
    """Fill in all that is known beforehand. `engine` may be `auto`."""
    return Record(
        asked={**plan.asked, "dir": str(folder)},
        engine=engine,
        wheels=list(map(str, plan.releases)),
        python=os.path.realpath(plan.python.executable),
        variables=plan.variables,
        bounds=tried_bounds(load_table(), plan.jax.version),
        revision=store.REVISION,
    )


def is_same_jax(one: Record, other: Record) -> bool:
    return (one.wheels, one.asked.get("rocm")) == (other.wheels, other.asked.get("rocm"))


def will_do(record: Record, wanted: Record) -> bool:
    """Tell whether a record's packages are those that are wanted, if their files are there."""
    return (
        is_same_jax(record, wanted)
        and record.asked["python"] == wanted.asked["python"]
        and wanted.engine == record.engine
        and wanted.dependencies in ([], record.dependencies)
    )


def offer_of(plan: Plan, packages: Iterable[Distribution]) -> Offer:
    """Tell what was asked for from what that needs."""
    named, needed = set(map(normalize, plan.request.libraries)), {e.name: e for e in packages}
    ours = {name: needed.pop(name) for name in list(needed) if parse_name(name) or name in named}
    return Offer(ours, needed, [*plan.requirements, *tried_bounds(load_table(), plan.jax.version)])


def offer_in(
    record: Record, plan: Plan, is_sound: Callable[[Distribution], bool] = store.is_whole
) -> Offer | None:
    """Take a record's packages from where they lie, unless a user or a purge has spoilt them."""
    required = (normalize(without_extras(split_requirement(e)[0])) for e in plan.requirements)
    wanted, found = {*record.versions, *required}, importable(record.sites)
    below = {split_file_name(name)[0] for name, *_ in record.dependencies}
    packages = [found[name] for name in (wanted | below) & set(found)]
    offer, installed = offer_of(plan, packages), {e.name: e for e in packages if e.receipt}
    is_replaced = any(not each.receipt and not is_users_own(each) for each in offer.ours.values())
    if is_replaced or not wanted <= set(found) or not all(map(is_sound, installed.values())):
        return None
    unmet = unmet_in(found, plan.requirements, tools.pip_python(plan.python))
    return None if any(each.by in ("", *installed) for each in unmet) else offer


def is_current(folder: Path, plan: Plan, record: Record, wanted: Record) -> bool:
    """Tell whether the same request has been met, and its files are still as they were."""
    venv, copies = folder / "venv", [folder / RECORD, spare_record(folder)]
    needed = [venv_python(venv), *copies, *map(folder.joinpath, record.checksums)]
    fields = ("asked", "bounds", "revision", "variables")
    return (
        all(vars(record)[name] == vars(wanted)[name] for name in fields)
        and will_do(record, wanted)
        and files.is_as_listed(share_of(venv) / LISTING, venv)
        and all(map(Path.exists, needed))
        and all(path.read_bytes() == record_text(record).encode() for path in copies)
        and set(filter(parse_name, importable(record.sites))) <= set(record.versions)
        and bool(offer_in(record, plan))
    )
