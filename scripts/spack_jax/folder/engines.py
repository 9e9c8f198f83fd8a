"""Carries out a plan in the store: through Spack, or with the wheel helper alone."""

from __future__ import annotations

import json
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm.common import files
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
from .store import REVISION, fill_entry, is_whole, shared_store, store_entry, wheels_in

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
    #: JAX's wheels and the libraries'.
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
    if not _damaged(plan, entry) and (entry / "spack.lock").exists():
        return entry

    def get_ready() -> None:
        fetch(map(plan.file, plan.releases), tools.pip_venv(plan.python))
        base.result()

    with files.locked(entry), process.side_by_side(1) as pool:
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


def carry_out(plan: Plan, engine: str, dependencies: Sequence[File], venv_store: Path) -> Build:
    """`engine` may be `auto`. With no `dependencies`, pip chooses NumPy and the rest.

    `venv_store` is the store to use without Spack.
    """

    def choose() -> Sequence[File]:
        return dependencies or _dependencies(plan, tools.pip_venv(plan.python))

    def fill_base(store: Path) -> None:
        wheels = choosing.result()
        entry = _entry_of_base(plan, store, wheels)
        fill_entry(entry, wheels, plan.python, "NumPy, SciPy and the rest")

    # The tools, NumPy, JAX, the libraries and Spack wait on different things, so they overlap.
    with process.side_by_side(4) as pool:
        pool.submit(tools.pip_venv, plan.python)
        spack = _locate_spack(engine)
        helpers, choosing = pool.submit(tools.wheel_tools, plan.python), pool.submit(choose)
        store = shared_store() if spack else venv_store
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
    base = _entry_of_base(plan, store, wheels)
    return Build("spack" if spack else "venv", wheels, base, entry, installed)


def _dependencies(plan: Plan, venv: Path) -> list[File]:
    """NumPy and the rest. The answer is kept, so that the next folder shares them."""
    question = [plan.python.key, plan.requirements, pip.settings(str(venv_python(venv)))]
    path = resolutions() / f"{files.fingerprint(question, 64)}.json"
    if path.exists():
        return [File(*entry) for entry in json.loads(path.read_bytes())]
    found = fetch_newest("NumPy, SciPy and the rest", plan.requirements, venv)
    path.parent.mkdir(parents=True, exist_ok=True)
    files.write_text(path, json.dumps(found))
    return found
