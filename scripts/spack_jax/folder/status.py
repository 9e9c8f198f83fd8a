"""Compares what a folder has, or had, with what a plan wants."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.common.installed import Distribution, importable
from spack_repo.jax_rocm.common.projects import normalize, parse_name
from spack_repo.jax_rocm.common.requirements import split_requirement, without_extras
from spack_repo.jax_rocm.common.wheel_names import split_file_name
from spack_repo.jax_rocm.rules.libraries import tried_bounds
from spack_repo.jax_rocm.table.entries import File
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.venvs.equipment import share_of
from spack_repo.jax_rocm.venvs.merging import Offer, Packages, is_users_own, unmet_in

from ..host import tools
from ..host.venvs import venv_python
from ..resolve.plan import Plan
from . import store
from .record import RECORD, Record, read_record, record_text, spare_record

#: In a generation's share: all of its files that belong to no package.
LISTING = "files.txt"


def wanted_record(folder: Path, plan: Plan, dependencies: Sequence[File] = ()) -> Record:
    """Fill in all that is known beforehand. With no `dependencies`, pip chooses."""
    rocm = [plan.rocm.version, *plan.rocm.roots] if plan.rocm else None
    return Record(
        asked={
            "spec": plan.request.text,
            "rocm": rocm,
            "python": plan.python.key,
            "dir": str(folder),
        },
        wheels=list(map(str, plan.releases)),
        python=os.path.realpath(plan.python.executable),
        variables=plan.variables,
        bounds=tried_bounds(load_table(), plan.jax.version),
        dependencies=[[file.name, file.sha256, file.size] for file in dependencies],
        revision=store.REVISION,
    )


def is_same_jax(one: Record, other: Record) -> bool:
    return (one.wheels, one.asked.get("rocm")) == (other.wheels, other.asked.get("rocm"))


def will_do(record: Record, wanted: Record, engine: str) -> bool:
    """Tell whether a record's packages are those that are wanted, if their files are there."""
    return (
        is_same_jax(record, wanted)
        and record.asked["python"] == wanted.asked["python"]
        and engine in ("auto", record.engine)
        and wanted.dependencies in ([], record.dependencies)
    )


def offer_of(plan: Plan, packages: Packages) -> Offer:
    """Tell what was asked for from what that needs."""
    named = set(map(normalize, plan.request.libraries))
    ours = {name: each for name, each in packages.items() if parse_name(name) or name in named}
    needed = {name: each for name, each in packages.items() if name not in ours}
    return Offer(ours, needed, [*plan.requirements, *tried_bounds(load_table(), plan.jax.version)])


def pip_python(plan: Plan) -> Path:
    return venv_python(tools.pip_venv(plan.python))


def offer_in(
    record: Record, plan: Plan, is_sound: Callable[[Distribution], bool] = store.is_whole
) -> Offer | None:
    """Take a record's packages from where they lie, unless a user or a purge has spoilt them."""
    names = [wheel.partition(" ")[0] for wheel in record.wheels]
    names += [without_extras(split_requirement(each)[0]) for each in plan.requirements]
    wanted, found = set(map(normalize, names)), importable(record.sites)
    below = {split_file_name(name)[0] for name, *_ in record.dependencies}
    offer = offer_of(plan, {name: found[name] for name in (wanted | below) & set(found)})
    packages = {**offer.ours, **offer.needed}
    if not wanted <= set(found) or not all(
        is_sound(each) if each.receipt else name in offer.needed or is_users_own(each)
        for name, each in packages.items()
    ):
        return None
    unmet = unmet_in(found, plan.requirements, pip_python(plan))
    is_met = not any(not by or by in packages and packages[by].receipt for by, _, _ in unmet)
    return offer if is_met else None


def is_current(folder: Path, plan: Plan, wanted: Record, engine: str) -> bool:
    """Tell whether the same request has been met, and its files are still as they were."""
    record, venv = read_record(folder), folder / "venv"
    copies = [folder / RECORD, spare_record(folder)]
    return (
        (record.asked, record.bounds) == (wanted.asked, wanted.bounds)
        and record.revision == wanted.revision
        and will_do(record, wanted, engine)
        and files.is_as_listed(share_of(venv) / LISTING, venv)
        and all(
            map(Path.exists, [venv_python(venv), *copies, *map(folder.joinpath, record.checksums)])
        )
        and all(path.read_bytes() == record_text(record).encode() for path in copies)
        and set(filter(parse_name, importable(record.sites))) == set(record.of_jax)
        and bool(offer_in(record, plan))
    )
