"""Compares what a folder has with what a plan wants."""

import os
from collections.abc import Sequence
from pathlib import Path

from spack_repo.jax_rocm.common.installed import distribution_at
from spack_repo.jax_rocm.rules.libraries import tried_bounds
from spack_repo.jax_rocm.table.entries import File
from spack_repo.jax_rocm.table.loading import load_table

from ..host.venvs import venv_python
from ..resolve.plan import Plan
from . import contents, store, user_venv
from .record import FORMAT, Record, read_record


def wanted_record(folder: Path, plan: Plan, dependencies: Sequence[File] = ()) -> Record:
    """Fill in all that is known before the store has it. With no `dependencies`, pip chooses."""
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
    )


def is_same_jax(one: Record, other: Record) -> bool:
    return (one.wheels, one.asked.get("rocm")) == (other.wheels, other.asked.get("rocm"))


def will_do(record: Record, wanted: Record, engine: str) -> bool:
    """Tell whether a record's part of the store is what is wanted, if its files are there."""
    return (
        is_same_jax(record, wanted)
        and record.asked["python"] == wanted.asked["python"]
        and engine in ("auto", record.engine)
        and wanted.dependencies in ([], record.dependencies)
    )


def is_in_store(record: Record) -> bool:
    base = Path(record.base)
    of_base, needed = store.wheels_in(base), [venv_python(base)]
    of_jax = [distribution_at(Path(receipt).parent) for receipt in record.receipts]
    if record.engine == "spack":
        needed += [Path(record.entry, "spack.yaml"), Path(record.entry, "spack.lock")]
    return (
        record.format == FORMAT
        and len(of_base) == len(record.dependencies)
        and all(map(Path.exists, needed))
        and all(map(store.is_whole, [*of_base, *of_jax]))
    )


def is_current(folder: Path, plan: Plan, wanted: Record, engine: str) -> bool:
    """Tell whether the same request has been met, and its files are still as they were."""
    record, venv = read_record(folder), folder / "venv"
    return (
        (record.asked, record.bounds) == (wanted.asked, wanted.bounds)
        and will_do(record, wanted, engine)
        and user_venv.is_whole(venv)
        and not user_venv.in_the_way(venv, plan)
        and is_in_store(record)
        and contents.are_whole(folder, record)
        and user_venv.is_held(venv, record.sites)
    )
