"""Wheels that are unpacked in the home, in entries that are named for what they hold.

An entry is filled in place and never changed, except that a damaged wheel is put back.
"""

from __future__ import annotations

import contextlib
import csv
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from spack_repo.jax_rocm.common import files, locks
from spack_repo.jax_rocm.common.installed import Distribution, in_prefix, is_shared_library
from spack_repo.jax_rocm.common.other_python import module_arguments
from spack_repo.jax_rocm.common.projects import is_library, project_of
from spack_repo.jax_rocm.common.receipt import RECEIPT
from spack_repo.jax_rocm.common.wheel_names import split_file_name
from spack_repo.jax_rocm.install_wheels.placing import hard_link, site_packages
from spack_repo.jax_rocm.table.entries import File
from spack_repo.jax_rocm.toolkit.model import Toolkit

from ..host import activity, downloads, home, process, tools
from ..host.interpreter import Interpreter
from ..host.venvs import create_venv, venv_python

#: The sum of the recipes' `install_revision`. A folder that has another gets its JAX anew.
REVISION = 93


def beside_spack() -> Path:
    """Spack's prefixes and the folders of format 2 need these entries, so none is ever removed."""
    return home.home_folder() / "store" / "spack-jax"


def unpacked() -> Path:
    """Folders only take files from these entries, so `gc` may remove them."""
    return home.home_folder() / "unpacked"


def site_wheels() -> Path:
    return entry(unpacked(), "site-wheels")


def keep_site_wheels(index: Path) -> None:
    """The next folder with the same JAX then shares them. A home may be read-only."""
    with contextlib.suppress(OSError):
        site_wheels().mkdir(parents=True, exist_ok=True)
        for path in index.glob("*.whl"):
            hard_link(str(path), str(site_wheels() / path.name))


def entry(store: Path, title: str, *contents: object) -> Path:
    return store / f"{title}-{files.fingerprint(contents)}"


def wheels_in(prefix: Path) -> list[Distribution]:
    """List those that this project has installed there."""
    return [each for each in in_prefix(prefix.resolve()) if (each.dist_info / RECEIPT).exists()]


def _is_as_recorded(path: Path, digest: str, size: str) -> bool:
    # Spack may shorten a library's RPATH in place. The load check reads the libraries.
    is_exempt = is_shared_library(path.name) or not digest.startswith("sha256=")
    return path.stat().st_size == int(size) and (is_exempt or digest == files.record_digest(path))


def is_whole(wheel: Distribution) -> bool:
    """Tell whether its files are as its RECORD says. Spack may edit a script."""
    try:
        rows = [row for row in wheel.rows if row[1] and not row[0].startswith("..")]
        checks = (_is_as_recorded(wheel.dist_info.parent / name, *facts) for name, *facts in rows)
        return bool(wheel.receipt and rows) and all(checks)
    except (OSError, ValueError, LookupError, TypeError, csv.Error):
        return False


def _lacking(prefix: Path, wheels: Iterable[File]) -> list[File]:
    whole = {wheel.name for wheel in wheels_in(prefix) if is_whole(wheel)}
    return [file for file in wheels if split_file_name(file.name)[0] not in whole]


def _unpack(prefix: Path, wheels: list[File], python: Interpreter, rocm: Toolkit | None) -> None:
    projects = [project_of(split_file_name(file.name)[0]) for file in wheels]
    arguments = [f"--with={project.kind}" for project in projects if is_library(project)]
    if kinds := [project.kind for project in projects if not is_library(project)]:
        arguments.append(f"--only={','.join(kinds)}")
    arguments += [f"--rocm={root}" for root in (rocm.roots if rocm else ())]
    venv = tools.wheel_tools(python)
    _, code, *module = module_arguments("install_wheels", str(site_packages(venv)))
    # It gives way to the solves of pip and Spack, for which other work waits.
    helper = ["-I", "-c", f"import os; os.nice(5)\n{code}", *module]
    env = process.isolated(PATH=os.pathsep.join([str(venv / "bin"), *os.get_exec_path()]))
    with home.scratch() as wheelhouse:
        downloads.link_into(wheelhouse, wheels)
        command = [str(venv_python(prefix)), *helper, str(wheelhouse), f"--prefix={prefix}"]
        cure = "docs/guides/troubleshooting.md has more"
        process.run([*command, *arguments], "the wheels could not be installed", cure, env)


def fill(
    prefix: Path, wheels: Sequence[File], python: Interpreter, rocm: Toolkit | None, title: str
) -> list[Distribution]:
    """Make an entry a venv that holds these wheels. One that does is only read."""
    needed = [prefix / "pyvenv.cfg", venv_python(prefix)]
    if _lacking(prefix, wheels) or not all(map(Path.exists, needed)):
        # The helper takes the lock of the prefix itself.
        with locks.locked(prefix.with_name(f".{prefix.name}")):
            create_venv(python, prefix, "--without-pip")
            if lacking := _lacking(prefix, wheels):
                downloads.fetch(lacking, tools.pip_venv(python))
                verb = "mending" if len(lacking) < len(wheels) else "unpacking and loading"
                with activity.step(f"{verb} {title}"):
                    _unpack(prefix, lacking, python, rocm)
    return wheels_in(prefix)
