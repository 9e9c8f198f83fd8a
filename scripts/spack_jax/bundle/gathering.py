"""Gathers a bundle, for this machine or another."""

from __future__ import annotations

import contextlib
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, files, versions
from spack_repo.jax_rocm.common.required_tools import INFLATER
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.table.entries import File, Release
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.table.writing import table_text

from .. import REPOSITORY
from ..host import downloads, new_folder, pip, process, tools
from ..host.interpreter import Interpreter
from ..host.venvs import venv_python
from ..resolve.plan import pip_requirements
from ..spack_driver import pinned
from .manifest import DEPENDENCIES, JAX, MANIFEST, ROCM, TABLE, TOOLS, Bundle, archive_of

_PACKAGE = Path(__file__).parents[1]

_LAUNCHER = '''#!/usr/bin/env python3
"""The spack-jax that made this bundle."""

import os
import sys

sys.dont_write_bytecode = True
sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))

from spack_jax.launch import spack_jax

sys.exit(spack_jax())
'''


def _pip_target(site: Site) -> list[str]:
    """pip's options for the wheels that run there. It takes a platform's tag to the letter."""
    series = site.python.rstrip("t")
    options = [f"--python-version={series}", f"--abi=cp{site.python.replace('.', '')}"]
    system, _, machine = site.platform.partition("-")
    if system == "linux":
        newest = versions.numbers(site.glibc)[1]
        tags = [f"manylinux_2_{minor}" for minor in range(newest, 4, -1)] + ["manylinux2014"]
        options += [f"--platform={tag}_{machine}" for tag in tags]
    return options


def _copy(wheels: Iterable[File], folder: Path) -> None:
    folder.mkdir()
    for file in wheels:
        shutil.copyfile(downloads.cached(file), folder / file.name)


def _add_wheels(work: Path, site: Site, releases: Sequence[Release], with_spack: bool) -> None:
    venv = tools.pip_venv(Interpreter.at())
    target = _pip_target(site)
    of_jax = list(filter(None, (each.wheel(site.python, site.platform) for each in releases)))
    needs = pip_requirements(releases, site.python)
    _copy(
        downloads.fetch_newest("NumPy, SciPy and the rest", needs, venv, target),
        work / DEPENDENCIES,
    )
    needs = [*tools.WHEEL_TOOLS.values(), *(tools.SOLVER.values() if with_spack else ())]
    with pip.downloaded(venv_python(venv), "the tools", needs, *target) as paths:
        shutil.copytree(paths[0].parent, work / TOOLS)
    optional = pip.downloaded(venv_python(venv), INFLATER.name, [INFLATER.requirement], *target)
    with contextlib.suppress(JaxSetupError), optional as paths:
        shutil.copy(paths[0], work / TOOLS)
    downloads.fetch(of_jax, venv, target)
    _copy(of_jax, work / JAX)


def _add_spack(work: Path) -> None:
    (work / "spack").mkdir()
    for pin in (pinned.SPACK, pinned.BUILTIN):
        try:
            pinned.pack(pin, work / archive_of(pin))
        except pinned.SpackUnavailable as error:
            *said, _ = error.details
            cure = "give git a route to it, or leave Spack out with --engine venv"
            raise JaxSetupError(error.fault, *said, cure) from None


def _add_ourselves(work: Path) -> None:
    """Laid out as when pip has installed this project."""
    ignored = shutil.ignore_patterns("__pycache__", "repo", ".*")
    shutil.copytree(_PACKAGE, work / "spack_jax", ignore=ignored)
    shutil.copytree(REPOSITORY, work / "spack_jax/repo/spack_repo/jax_rocm", ignore=ignored)
    (work / "spack-jax").write_text(_LAUNCHER)
    # A copy has the modes of its source, which may be private.
    for path in work.rglob("*"):
        path.chmod(0o755 if path.is_dir() or path.name == "spack-jax" else 0o644)


def _table_of(releases: Sequence[Release]) -> str:
    """Write their entries with no credentials, since anyone may read a bundle."""
    rows = [dict(release.row) for release in releases]
    for row in rows:
        if "root" in row:
            row["root"] = re.sub(r"(?<=://).*@", "", row["root"])
    trials = [each for each in map(load_table().trial, releases) if each.passed]
    return table_text(Table(map(Release, rows), [], trials))


def gather(
    folder: Path,
    spec: str,
    site: Site,
    releases: Sequence[Release],
    with_spack: bool,
    rocm_archive: Path | None = None,
) -> Bundle:
    """Call it while holding the folder's lock. The manifest comes last."""
    with new_folder.filling(folder, MANIFEST) as work:
        if rocm_archive:
            (work / ROCM).mkdir()
            shutil.copyfile(rocm_archive, work / ROCM / rocm_archive.name)
        with process.side_by_side(1) as pool:
            adding = pool.submit(_add_wheels, work, site, releases, with_spack)
            if with_spack:
                _add_spack(work)
            adding.result()
        files.write_text(work / TABLE, _table_of(releases))
        _add_ourselves(work)
        paths = sorted(path for path in work.rglob("*") if path.is_file())
        checksums = {path.relative_to(work).as_posix(): files.sha256(path) for path in paths}
        rocm = site.rocm.version if site.rocm else ""
        wheels = list(map(str, releases))
        bundle = Bundle(folder, spec, site.python, site.platform, rocm, wheels, checksums)
        files.write_text(work / MANIFEST, bundle.text())
        new_folder.keep(work, folder)
    return bundle
