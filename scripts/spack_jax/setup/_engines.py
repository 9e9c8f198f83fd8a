"""Carries out a plan in the store: through Spack, or with the wheel helper alone."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm import files
from spack_repo.jax_rocm._distributions import project_of
from spack_repo.jax_rocm.errors import JaxSetupError, progress
from spack_repo.jax_rocm.table import File

from .. import pinned, process, tools
from . import _store, downloads, spack_engine
from .plan import Plan

#: In an entry that Spack has filled, the prefixes that it made.
_PREFIXES = "prefixes.txt"


@dataclass(frozen=True)
class Build:
    engine: str
    #: The wheels of NumPy and the rest, and the entry that holds them.
    dependencies: Sequence[File]
    base: Path
    #: The entry with JAX's wheels, or with the Spack environment that installed them.
    entry: Path
    #: Those of JAX's wheels, and of the libraries'.
    receipts: list[Path]


def _locate_spack(engine: str) -> pinned.Spack | None:
    if engine == "venv":
        return None
    try:
        return pinned.locate()
    except pinned.SpackUnavailable as error:
        if engine == "spack":
            raise
        progress(f"Spack is out of reach ({error.fault}), so the same wheels go in without it")
        return None


def _entry_of_jax(plan: Plan, store: Path) -> tuple[Path, list[File]]:
    wheels = [plan.file(release) for release in plan.releases if release not in plan.libraries]
    contents = plan.python.key, [file.sha256 for file in wheels], plan.rocm, _store.REVISION
    return _store.entry(store, f"jax-{plan.jax.version}", *contents), wheels


def _libraries_without_spack(plan: Plan, store: Path) -> list[Path]:
    """Their receipts. They have an entry of their own, so that other folders share the JAX."""
    wheels = [plan.file(release) for release in plan.libraries]
    if not wheels:
        return []
    contents = plan.python.key, [file.sha256 for file in wheels], _store.REVISION
    entry = _store.entry(store, "libraries", *contents)
    _store.fill(entry, wheels, plan.python, "the libraries")
    return _store.receipts_in(entry)


def _receipts_of(entry: Path) -> list[Path]:
    """Of the prefixes that Spack made for an entry."""
    listing = entry / _PREFIXES
    prefixes = listing.read_text("utf-8").splitlines() if listing.exists() else []
    return [receipt for prefix in prefixes for receipt in _store.receipts_in(Path(prefix))]


def _damaged(plan: Plan, entry: Path) -> list[str]:
    """The Spack packages that an entry lacks, wholly or in part."""
    whole = {_store.name_in(path) for path in _receipts_of(entry) if _store.is_whole(path)}
    return [project_of(each.name).package for each in plan.releases if each.name not in whole]


def _with_spack(
    plan: Plan, spack: pinned.Spack, settings: dict[str, Any], store: Path, base: Future[None]
) -> Path:
    """`base` is done once the entry with NumPy is filled, which the solve does not wait for."""
    contents = spack.identity, settings, spack_engine._recipe_checksums()
    entry = _store.entry(store, f"spack-{plan.jax.version}", *contents)
    if not _damaged(plan, entry) and (entry / "spack.lock").exists():
        return entry

    def get_ready() -> None:
        downloads.fetch(plan, tools._pip_venv(plan.python))
        base.result()

    with files.locked(entry), process._side_by_side(1) as pool:
        prefixes = spack_engine.install(spack, settings, entry, pool.submit(get_ready))
        files.write_text(entry / _PREFIXES, "\n".join(map(str, prefixes)))
        # Spack takes a prefix that has lost files to be installed.
        if damaged := _damaged(plan, entry):
            progress(f"mending {', '.join(damaged)}: some files are gone or changed")
            spack_engine._install_anew(spack, entry, damaged)
    if damaged := _damaged(plan, entry):
        raise JaxSetupError(f"Spack left {', '.join(damaged)} incomplete", "use --engine venv")
    return entry


def _entry_of_base(plan: Plan, store: Path, wheels: Sequence[File]) -> Path:
    contents = plan.python.key, sorted(file.sha256 for file in wheels)
    return _store.entry(store, f"python-{plan.python.tag}", *contents)


def carry_out(plan: Plan, engine: str, dependencies: Sequence[File], venv_store: Path) -> Build:
    """`engine` may be `auto`. With no `dependencies`, pip chooses NumPy and the rest.

    `venv_store` is the store to use without Spack.
    """

    def choose() -> Sequence[File]:
        return dependencies or downloads._dependencies(plan, tools._pip_venv(plan.python))

    def fill_base(store: Path) -> None:
        wheels = choosing.result()
        entry = _entry_of_base(plan, store, wheels)
        _store.fill(entry, wheels, plan.python, "NumPy, SciPy and the rest")

    # The tools, NumPy, JAX, the libraries and Spack wait on different things, so they overlap.
    with process._side_by_side(4) as pool:
        pool.submit(tools._pip_venv, plan.python)
        spack = _locate_spack(engine)
        helpers, choosing = pool.submit(tools._for_wheels, plan.python), pool.submit(choose)
        store = _store.shared() if spack else venv_store
        filling = pool.submit(fill_base, store)
        if spack:
            spack, fenced = spack_engine._prepared(spack, plan)
            wheels = choosing.result()
            base = _entry_of_base(plan, store, wheels)
            settings = spack_engine._manifest_ahead(plan, base, wheels, helpers.result(), fenced)
            entry = _with_spack(plan, spack, settings, store, filling)
            receipts = _receipts_of(entry)
        else:
            of_libraries = pool.submit(_libraries_without_spack, plan, store)
            entry, of_jax = _entry_of_jax(plan, store)
            _store.fill(entry, of_jax, plan.python, "JAX's wheels", plan.rocm)
            receipts = _store.receipts_in(entry) + of_libraries.result()
        filling.result()
    wheels = choosing.result()
    base = _entry_of_base(plan, store, wheels)
    return Build("spack" if spack else "venv", wheels, base, entry, receipts)
