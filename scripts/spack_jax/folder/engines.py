"""Carries out a plan in the home: through Spack, or with the wheel helper alone."""

from __future__ import annotations

import json
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm.common import files, locks
from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.installed import Distribution
from spack_repo.jax_rocm.common.messages import progress
from spack_repo.jax_rocm.common.projects import project_of
from spack_repo.jax_rocm.table.entries import File

from ..host import pip, process, tools
from ..host.downloads import fetch, fetch_newest, resolutions
from ..host.venvs import venv_python
from ..resolve.plan import Plan
from ..spack_driver import environment, pinned
from ..spack_driver.command import Spack, locate_spack
from ..spack_driver.fence import recipe_checksums
from ..spack_driver.manifest import manifest_for
from .store import REVISION, beside_spack, fill_entry, is_whole, store_entry, unpacked, wheels_in

#: In an entry that Spack has filled, the prefixes that it made.
_PREFIXES = "prefixes.txt"

_THE_REST = "NumPy, SciPy and the rest"


@dataclass(frozen=True)
class Build:
    engine: str
    #: The wheels of NumPy and the rest.
    dependencies: Sequence[File]
    #: The entry with JAX's wheels, or with the Spack environment that installed them.
    entry: Path
    #: All of the wheels.
    installed: list[Distribution]


def _locate_spack(engine: str) -> Spack | None:
    if engine == "venv":
        return None
    try:
        return locate_spack()
    except pinned.SpackUnavailable as error:
        if engine == "spack":
            raise
        progress(f"Spack is out of reach ({error.fault}), so the same wheels go in without it")
        return None


def _entry_of_jax(plan: Plan, store: Path) -> tuple[Path, list[File]]:
    wheels = [plan.file(release) for release in plan.releases if release not in plan.libraries]
    contents = plan.python.key, [file.sha256 for file in wheels], plan.rocm, REVISION
    return store_entry(store, f"jax-{plan.jax.version}", *contents), wheels


def _libraries_without_spack(plan: Plan, store: Path) -> list[Distribution]:
    """Install the libraries into an entry of their own, so that other folders share the JAX."""
    wheels = [plan.file(release) for release in plan.libraries]
    if not wheels:
        return []
    contents = plan.python.key, [file.sha256 for file in wheels], REVISION
    entry = store_entry(store, "libraries", *contents)
    fill_entry(entry, wheels, plan.python, "the libraries")
    return wheels_in(entry)


def _wheels_of(entry: Path) -> list[Distribution]:
    """List those in the prefixes that Spack made for an entry."""
    listing = entry / _PREFIXES
    prefixes = listing.read_text("utf-8").splitlines() if listing.exists() else []
    return [wheel for prefix in prefixes for wheel in wheels_in(Path(prefix))]


def _damaged(plan: Plan, entry: Path) -> list[str]:
    """The Spack packages that an entry lacks, wholly or in part."""
    whole = {wheel.name for wheel in _wheels_of(entry) if is_whole(wheel)}
    return [project_of(each.name).package for each in plan.releases if each.name not in whole]


def _with_spack(
    plan: Plan, spack: Spack, settings: dict[str, Any], store: Path, base: Future[None]
) -> Path:
    """`base` is done once the entry with NumPy is filled, which the solve does not wait for."""
    contents = spack.identity, settings, recipe_checksums()
    entry = store_entry(store, f"spack-{plan.jax.version}", *contents)

    def is_done() -> bool:
        return not _damaged(plan, entry) and (entry / "spack.lock").exists()

    def get_ready() -> None:
        fetch(map(plan.file, plan.releases), tools.pip_venv(plan.python))
        base.result()

    if is_done():
        return entry
    # One at a time, since Spack has no lock of its own where the file system has none.
    entry.mkdir(parents=True, exist_ok=True)
    with locks.locked(store), process.side_by_side(1) as pool:
        if is_done():
            return entry
        prefixes = environment.install(spack, settings, entry, pool.submit(get_ready))
        files.write_text(entry / _PREFIXES, "\n".join(map(str, prefixes)))
        # Spack takes a prefix that has lost files to be installed.
        if damaged := _damaged(plan, entry):
            progress(f"mending {', '.join(damaged)}: some files are gone or changed")
            environment.install_anew(spack, entry, damaged)
    if damaged := _damaged(plan, entry):
        raise JaxSetupError(f"Spack left {', '.join(damaged)} incomplete", "use --engine venv")
    return entry


def _entry_of_base(plan: Plan, store: Path, wheels: Sequence[File]) -> Path:
    contents = plan.python.key, sorted(file.sha256 for file in wheels)
    return store_entry(store, f"python-{plan.python.tag}", *contents)


def carry_out(
    plan: Plan, engine: str, dependencies: Sequence[File], bounds: Sequence[str] = ()
) -> Build:
    """`engine` may be `auto`. With no `dependencies`, pip chooses them, within `bounds` too."""

    def choose() -> Sequence[File]:
        return dependencies or _dependencies(plan, needs)

    def fill_base(store: Path) -> None:
        wheels = choosing.result()
        try:
            fill_entry(_entry_of_base(plan, store, wheels), wheels, plan.python, _THE_REST)
        except JaxSetupError:  # the index may have served a damaged wheel, and be mended later
            _answer_to(plan, needs).unlink(missing_ok=True)
            raise

    needs = [*plan.requirements, *bounds]
    # The tools, NumPy, JAX, the libraries and Spack wait on different things, so they overlap.
    with process.side_by_side(4) as pool:
        pool.submit(tools.pip_venv, plan.python)
        spack = _locate_spack(engine)
        helpers, choosing = pool.submit(tools.wheel_tools, plan.python), pool.submit(choose)
        store = beside_spack() if spack else unpacked()
        filling = pool.submit(fill_base, store)
        if spack:
            spack, fenced = environment.prepare(spack, plan)
            wheels = choosing.result()
            base = _entry_of_base(plan, store, wheels)
            settings = manifest_for(plan, base, wheels, helpers.result(), fenced)
            entry = _with_spack(plan, spack, settings, store, filling)
            installed = _wheels_of(entry)
        else:
            of_libraries = pool.submit(_libraries_without_spack, plan, store)
            entry, of_jax = _entry_of_jax(plan, store)
            fill_entry(entry, of_jax, plan.python, "JAX's wheels", plan.rocm)
            installed = wheels_in(entry) + of_libraries.result()
        filling.result()
    wheels = choosing.result()
    installed += wheels_in(_entry_of_base(plan, store, wheels))
    return Build("spack" if spack else "venv", wheels, entry, installed)


def _answer_to(plan: Plan, needs: list[str]) -> Path:
    settings = pip.settings(str(venv_python(tools.pip_venv(plan.python))))
    return resolutions() / f"{files.fingerprint([plan.python.key, needs, settings], 64)}.json"


def _dependencies(plan: Plan, needs: list[str]) -> list[File]:
    """Choose NumPy and the rest. The answer is kept, so that the next folder shares them."""
    path = _answer_to(plan, needs)
    if path.exists():
        return [File(*entry) for entry in json.loads(path.read_bytes())]
    found = fetch_newest(_THE_REST, needs, tools.pip_venv(plan.python))
    path.parent.mkdir(parents=True, exist_ok=True)
    files.write_text(path, json.dumps(found))
    return found
