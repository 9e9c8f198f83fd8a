"""Carries out a plan in the home: through Spack, or with the wheel helper alone."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm.common import JaxSetupError, files, locks, progress
from spack_repo.jax_rocm.common.installed import Distribution
from spack_repo.jax_rocm.common.projects import project_of
from spack_repo.jax_rocm.install_wheels.placing import prefix_of
from spack_repo.jax_rocm.table.entries import File, Release

from ..host import pip, process, tools
from ..host.downloads import fetch
from ..resolve.plan import Plan
from ..spack_driver import environment, pinned
from ..spack_driver.command import Spack, locate_spack, require_locks
from ..spack_driver.fence import recipe_checksums
from ..spack_driver.manifest import manifest_for
from . import dependencies, store
from .record import Record

#: In an entry that Spack has filled, the prefixes that it made.
_PREFIXES = "prefixes.txt"


def _locate_spack(engine: str) -> Spack | None:
    if engine == "venv":
        return None
    try:
        require_locks()  # a site's own Spack works in the home too
        return locate_spack()
    except pinned.SpackUnavailable as error:
        if engine == "spack":
            raise
        progress(f"Spack is out of reach ({error.fault}), so the same wheels go in without it")
        return None


def _unpack(plan: Plan, releases: Sequence[Release], title: str) -> list[Distribution]:
    """JAX and the libraries each have an entry, so that folders with other libraries share JAX."""
    wheels, rocm = list(map(plan.file, releases)), plan.rocm if plan.jax in releases else None
    entry = store.entry(store.unpacked(), "wheels", plan.python.key, wheels, rocm, store.REVISION)
    return store.fill(entry, wheels, plan.python, rocm, title) if wheels else []


def _unpack_jax(plan: Plan) -> list[Distribution]:
    releases = [release for release in plan.releases if release not in plan.libraries]
    return _unpack(plan, releases, "JAX's wheels")


def _unpack_libraries(plan: Plan) -> list[Distribution]:
    return _unpack(plan, plan.libraries, "the libraries")


def _wheels_of(entry: Path) -> list[Distribution]:
    """List those in the prefixes that Spack made for an entry."""
    listing = entry / _PREFIXES
    prefixes = listing.read_text("utf-8").splitlines() if listing.exists() else []
    return [wheel for prefix in prefixes for wheel in store.wheels_in(Path(prefix))]


def _damaged(plan: Plan, entry: Path) -> list[str]:
    """The Spack packages that an entry lacks, wholly or in part."""
    whole = {wheel.name for wheel in _wheels_of(entry) if store.is_whole(wheel)}
    return [project_of(each.name).package for each in plan.releases if each.name not in whole]


def _with_spack(plan: Plan, spack: Spack, settings: dict[str, Any], base: Future[Any]) -> Path:
    """`base` is done once the entry with NumPy is filled, which the solve does not wait for."""
    contents = spack.identity, settings, recipe_checksums()
    entry = store.entry(store.beside_spack(), f"spack-{plan.jax.version}", *contents)

    def is_done() -> bool:
        return not _damaged(plan, entry) and (entry / "spack.lock").exists()

    def get_ready() -> set[Path]:
        """The solve leaves a core free. A site's store may be on a disk that no link reaches."""
        fetch(map(plan.file, plan.releases), tools.pip_venv(plan.python))
        wheels = [*_unpack_jax(plan), *_unpack_libraries(plan)] if spack.is_pinned else []
        base.result()
        return set(map(prefix_of, wheels))

    if is_done():
        return entry
    # One at a time, since a repair overwrites prefixes that other entries share.
    entry.mkdir(parents=True, exist_ok=True)
    with locks.locked(entry.parent), process.side_by_side(1) as pool:
        if is_done():
            return entry
        prefixes = environment.install(spack, settings, entry, pool.submit(get_ready))
        files.write_text(entry / _PREFIXES, "\n".join(map(str, prefixes)))
        # Spack takes a prefix that has lost files to be installed.
        if damaged := _damaged(plan, entry):
            progress(f"mending {', '.join(damaged)}: some files are gone or changed")
            environment.run_install(spack, entry, "--overwrite", "--yes-to-all", *damaged)
            damaged = _damaged(plan, entry)
    if damaged:
        raise JaxSetupError(f"Spack left {', '.join(damaged)} incomplete", "use --engine venv")
    return entry


def carry_out(
    plan: Plan, wanted: Record, bounds: Sequence[str] = ()
) -> tuple[Record, list[Distribution]]:
    """Unpack all the wheels. Where `wanted` names no NumPy, pip chooses, within `bounds` too."""
    needs, known = [*plan.requirements, *bounds], [File(*each) for each in wanted.dependencies]

    def base() -> Path:
        top = store.beside_spack() if is_with_spack else store.unpacked()
        return dependencies.entry(top, plan.python, choosing.result())

    def fill_base() -> list[Distribution]:
        with dependencies.on_trial(plan.python, needs):
            return store.fill(base(), choosing.result(), plan.python, None, dependencies.TITLE)

    # The tools, NumPy, JAX, the libraries and Spack wait on different things, so they overlap.
    with process.side_by_side(4) as pool:
        pool.submit(pip.settings)
        helpers = pool.submit(tools.wheel_tools, plan.python)
        choosing = pool.submit(lambda: known or dependencies.choose(plan.python, needs))
        spack, entry = _locate_spack(wanted.engine), Path()
        is_with_spack = bool(spack)
        filling = pool.submit(fill_base)
        if spack:
            spack, fenced = environment.prepare(spack, plan)
            settings = manifest_for(plan, base(), choosing.result(), helpers.result(), fenced)
            entry = _with_spack(plan, spack, settings, filling)
            installed = _wheels_of(entry)
        else:
            of_libraries = pool.submit(_unpack_libraries, plan)
            installed = _unpack_jax(plan) + of_libraries.result()
        installed += filling.result()
    found = wanted.with_dependencies(choosing.result())
    return replace(found, engine="spack" if spack else "venv", entry=str(entry)), installed
