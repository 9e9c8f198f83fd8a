"""Fetches wheels once, into a folder that both engines read."""

from __future__ import annotations

import contextlib
import hashlib
import json
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from spack_repo.jax_rocm import files
from spack_repo.jax_rocm.errors import JaxSetupError
from spack_repo.jax_rocm.table import HOST_VARIABLE, SITE_VARIABLE, File

from .. import _pip, pinned, tools
from .plan import Plan


def cached(file: File) -> Path:
    """Where Spack looks before it fetches. What it does not unpack has no extension there."""
    return pinned.source_cache() / "_source-cache/archive" / file.sha256[:2] / file.sha256


def _resolutions() -> Path:
    return pinned.source_cache() / "resolved"


def _described(path: Path) -> File:
    return File(path.name, files.sha256(path), path.stat().st_size)


def _is_whole(path: Path, file: File) -> bool:
    return (
        path.is_file() and path.stat().st_size == file.size and files.sha256(path) == file.sha256
    )


def _keep(path: Path, file: File) -> None:
    """Copy a file into the cache, unless it is not what it should be."""
    cached(file).parent.mkdir(parents=True, exist_ok=True)
    with files.replacing(cached(file)) as copy:
        shutil.copyfile(path, copy)
        if not _is_whole(copy, file):
            size = copy.stat().st_size
            cause = f"its SHA-256 should be {file.sha256}"
            if size < file.size:
                cause = f"it has {size} bytes of {file.size}, so it may have been cut short"
            cure = "fetch it from a place that has the original"
            raise JaxSetupError(f"{file.name} has a wrong checksum", cause, cure)


def _download(file: File, venv: Path, target: Sequence[str]) -> None:
    name, version, *_ = file.name.split("-")
    # Of a wheel that pip chose, such as NumPy's, we know the name and not the path.
    url = file.url() if file.root or file.path != file.name else ""
    place = f"check the place that {SITE_VARIABLE if file.root else HOST_VARIABLE} leads to"
    if url.startswith("file://"):
        path = Path(url.removeprefix("file://"))
        if not path.is_file():
            raise JaxSetupError(f"cannot fetch {file.name}: there is no {path}", place)
        return _keep(path, file)
    wanted = f"{name}=={version} --hash=sha256:{file.sha256}"
    if url:
        wanted = f"{name} @ {quote(url, safe='%/:@[]')}"
    python, title = tools.venv_python(venv), f"{name} {version}"
    try:
        # The choice is made, so the site's constraints have no say.
        with _pip.downloaded(
            python, title, [wanted], "--no-deps", *target, size=file.size, constraint=""
        ) as (path,):
            _keep(path, file)
    except JaxSetupError as error:
        if error.fault.startswith(file.name):
            raise
        *said, cure = error.details
        if url and cure == _pip.CURE:
            cure = place
        raise JaxSetupError(f"cannot fetch {file.name}", *said, cure) from None


def _fetch_files(wanted: Iterable[File], venv: Path, target: Sequence[str] = ()) -> None:
    """`target` are pip's options for another machine's Python."""
    for file in wanted:
        with files.locked(cached(file).parent):
            with contextlib.suppress(FileNotFoundError):  # its name in an older home
                cached(file).with_suffix(".whl").replace(cached(file))
            if not _is_whole(cached(file), file):
                _download(file, venv, target)


def fetch(plan: Plan, venv: Path) -> None:
    """`venv` lends its pip, which knows the site's index, proxy and certificates."""
    _fetch_files(map(plan.file, plan.releases), venv)


def _resolve(title: str, wanted: list[str], venv: Path, target: Sequence[str] = ()) -> list[File]:
    """Fetch the newest wheels that meet some requirements, and all that those need."""
    with _pip.downloaded(tools.venv_python(venv), title, wanted, *target) as paths:
        found = list(map(_described, paths))
        for path, file in zip(paths, found):
            with files.locked(cached(file).parent):
                _keep(path, file)
    return found


def _dependencies(plan: Plan, venv: Path) -> list[File]:
    """NumPy and the rest. The answer is kept, so that the next folder shares them."""
    question = [plan.python.key, plan.requirements, _pip.settings(str(tools.venv_python(venv)))]
    path = _resolutions() / f"{hashlib.sha256(json.dumps(question).encode()).hexdigest()}.json"
    if path.exists():
        return [File(*entry) for entry in json.loads(path.read_bytes())]
    found = _resolve("NumPy, SciPy and the rest", plan.requirements, venv)
    path.parent.mkdir(parents=True, exist_ok=True)
    files.write_text(path, json.dumps(found))
    return found
