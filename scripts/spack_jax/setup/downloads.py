"""Fetches a plan's wheels once, into a folder that both engines read."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from urllib.parse import quote

from spack_repo.jax_rocm import files
from spack_repo.jax_rocm.errors import JaxSetupError
from spack_repo.jax_rocm.table import HOST_VARIABLE, SITE_VARIABLE, File, Release

from .. import pinned, process, tools
from .plan import Plan

_ONLY_THIS = ["--no-deps", "--no-cache-dir"]


def cached(file: File) -> Path:
    """Where Spack looks for a file of this checksum before it fetches."""
    return pinned.source_cache() / "_source-cache/archive" / file.sha256[:2] / f"{file.sha256}.whl"


def _from_url(release: Release, file: File, venv: Path, scratch: Path) -> None:
    url = file.url()
    cure = f"check the place that {SITE_VARIABLE if file.root else HOST_VARIABLE} leads to"
    try:
        if url.startswith("file://"):
            shutil.copyfile(url.removeprefix("file://"), scratch / file.name)
        else:
            wanted = f"{release.name} @ {quote(url, safe='%/:@[]')}"
            tools.pip(venv, "download", *_ONLY_THIS, "--dest", scratch, wanted)
    except OSError as error:
        raise JaxSetupError(f"cannot fetch {file.name}: {error.strerror}", cure) from None
    except JaxSetupError as error:
        *said, _ = error.details
        raise JaxSetupError(f"cannot fetch {file.name}", *said, cure) from None


def _from_index(release: Release, file: File, venv: Path, scratch: Path) -> None:
    wanted = scratch / "requirements.txt"
    wanted.write_text(f"{release.name}=={release.version} --hash=sha256:{file.sha256}\n")
    options = [*_ONLY_THIS, "--require-hashes"]
    tools.pip(venv, "download", *options, "--dest", scratch, "--requirement", wanted)


def _is_whole(path: Path, file: File) -> bool:
    return (
        path.is_file() and path.stat().st_size == file.size and files.sha256(path) == file.sha256
    )


def fetch(plan: Plan, venv: Path) -> None:
    """`venv` lends its pip, which knows the site's index, proxy and certificates."""
    for release in plan.releases:
        file = plan.file(release)
        target = cached(file)
        with files.locked(target.parent):
            if _is_whole(target, file):
                continue
            with process.step(f"downloading {release} ({file.size / 1e6:.0f} MB)"):
                with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                    path = Path(scratch, file.name)
                    if file.url():
                        _from_url(release, file, venv, Path(scratch))
                    else:
                        _from_index(release, file, venv, Path(scratch))
                    if not _is_whole(path, file):
                        raise JaxSetupError(
                            f"{file.name} has a wrong checksum",
                            f"the release table has {file.sha256}",
                            "fetch it from a place that has the original",
                        )
                    os.replace(path, target)
