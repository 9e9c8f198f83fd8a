"""Changes a folder's JAX: builds the new one beside it, tries that, and only then switches."""

import contextlib
import dataclasses
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from spack_repo.jax_rocm.common import files, venv_pointer
from spack_repo.jax_rocm.common.installed import Distribution
from spack_repo.jax_rocm.common.receipt import RECEIPT
from spack_repo.jax_rocm.table.entries import File

from ..host import home, process
from ..host.venvs import create_venv, site_packages
from ..resolve.plan import Plan
from . import (
    access,
    checkup,
    contents,
    engines,
    migrations,
    obstacles,
    register,
    status,
    switch,
    user_venv,
)
from .record import Record, read_record


def _build(folder: Path, plan: Plan, old: Record, wanted: Record, engine: str) -> Record:
    """Take what the folder has or last had, if that will do. Else fill or repair the store."""
    if engine == "auto" and old.wheels:
        engine = old.engine
    known = next(
        (each for each in (old, old.before) if status.will_do(each, wanted, engine)), wanted
    )
    if known.receipts and status.is_in_store(known):
        return dataclasses.replace(known, asked=wanted.asked, bounds=wanted.bounds)

    wheels = [File(*each) for each in wanted.dependencies or known.dependencies]
    venv_store = access.store_without_spack(folder, plan)
    if known.engine == "venv" and known.base:  # repair it where it is
        venv_store = Path(known.base).parent
    build = engines.carry_out(plan, engine, wheels, venv_store)
    return dataclasses.replace(
        wanted,
        engine=build.engine,
        receipts=[str(wheel.dist_info / RECEIPT) for wheel in build.installed],
        dependencies=[[file.name, file.sha256, file.size] for file in build.dependencies],
        base=str(build.base),
        entry=str(build.entry),
    )


def _try(folder: Path, plan: Plan, new: Record, with_the_users_packages: bool) -> str:
    """Check a record in a venv of its own, while the user's is made."""
    venv, trial, sites = folder / "venv", switch.fresh(folder, "trial"), new.sites
    if with_the_users_packages:
        sites = [*map(str, venv.glob("lib/python*/site-packages")), *sites]
    with process.side_by_side(1) as pool:
        making = pool.submit(user_venv.make_or_mend, venv, plan.python)
        create_venv(plan.python, trial, "--without-pip")
        files.write_text(site_packages(trial) / venv_pointer.POINTER, user_venv.pointer(sites))
        result = checkup.run(plan, trial, new.receipts)
        making.result()
    return result


def _switch(folder: Path, old: Record, new: Record, in_the_way: Sequence[Distribution]) -> None:
    # Both, since either may be the one in use if this run ends here.
    register.add(folder, [*old.uses, *new.uses])
    with user_venv.switching(folder / "venv", new.sites):
        if in_the_way:
            contents.write(folder, old, new, is_first=True)
            user_venv.remove(folder / "venv", in_the_way)
            old = new
        contents.write(folder, old, new, is_first=False)
    register.add(folder, new.uses)
    for entry in switch.own(folder).glob("store/*"):
        if str(entry) not in new.uses:
            shutil.rmtree(entry)


def _undo_first_install(folder: Path) -> None:
    """Remove what we made, and nothing else."""
    shutil.rmtree(folder / "venv", ignore_errors=True)
    contents.remove_links(folder)
    shutil.rmtree(switch.own(folder))
    # Left empty, it tells the next run that the user's files came after us.
    if set(os.listdir(folder)) - {files.LOCK}:
        switch.own(folder).mkdir()


def change_folder(folder: Path, plan: Plan, engine: str, dependencies: Sequence[File] = ()) -> str:
    """Return what the first `jax.jit` and the libraries' first steps printed."""
    old, wanted = read_record(folder), status.wanted_record(folder, plan, dependencies)
    venv, had_venv = folder / "venv", (folder / "venv").exists()
    access.require_usable(folder)
    obstacles.require_same_place(folder, old, plan)
    inherited = migrations.inherited_packages(venv, old, plan)
    in_the_way = obstacles.ours_in_the_way(venv, plan, inherited)
    obstacles.warn_of_own_libraries(venv, plan, wanted.bounds)

    switch.own(folder).mkdir(exist_ok=True)
    try:
        with home.in_use():
            migrations.rename_downloads()
            new, previous = _build(folder, plan, old, wanted, engine), old.previous
            if old.wheels and not status.is_same_jax(old, new):
                previous = {**vars(old), "previous": {}}
            new = dataclasses.replace(new, inherited=inherited, previous=previous)
            result = _try(folder, plan, new, had_venv and not in_the_way)
            _switch(folder, old, new, in_the_way)
    except BaseException:
        if not had_venv and not switch.current(folder).exists():
            with contextlib.suppress(OSError):
                _undo_first_install(folder)
        raise
    finally:
        shutil.rmtree(switch.own(folder) / "trial", ignore_errors=True)
    return result
