"""Fetches wheels once, into a folder that both engines read."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from spack_repo.jax_rocm import files
from spack_repo.jax_rocm.errors import JaxSetupError, progress
from spack_repo.jax_rocm.naming import normalize
from spack_repo.jax_rocm.table import HOST_VARIABLE, SITE_VARIABLE, File

from .. import _pip, pinned, tools
from ..interpreter import Interpreter
from .plan import Plan

_Result = TypeVar("_Result")


def cached(file: File) -> Path:
    """Where Spack looks before it fetches. What it does not unpack has no extension there."""
    return pinned.source_cache() / "_source-cache/archive" / file.sha256[:2] / file.sha256


@contextlib.contextmanager
def _locked(*wanted: File) -> Iterator[None]:
    """Hold these files' places in the cache, and not those of the others in the same folder."""
    with contextlib.ExitStack() as locks:
        for path in sorted(set(map(cached, wanted))):
            locks.enter_context(files.locked(path.with_name(f".{path.name}")))
        yield


def _resolutions() -> Path:
    return pinned.source_cache() / "resolved"


def forget_resolutions() -> None:
    for path in _resolutions().glob("[0-9a-f]" * 64 + ".json"):
        path.unlink()


def _described(path: Path) -> File:
    return File(path.name, files.sha256(path), path.stat().st_size)


def _is_whole(path: Path, file: File) -> bool:
    return (
        path.is_file() and path.stat().st_size == file.size and files.sha256(path) == file.sha256
    )


def _keep(path: Path, file: File, put: Callable[[Path, Path], object] = shutil.copyfile) -> None:
    """Put a file into the cache, unless it is not what it should be."""
    cached(file).parent.mkdir(parents=True, exist_ok=True)
    with files.replacing(cached(file)) as copy:
        put(path, copy)
        if not _is_whole(copy, file):
            size = copy.stat().st_size
            cause = f"its SHA-256 should be {file.sha256}"
            if size < file.size:
                cause = f"it has {size} bytes of {file.size}, so it may have been cut short"
            cure = "fetch it from a place that has the original"
            raise JaxSetupError(f"{file.name} has a wrong checksum", cause, cure)


def _url(file: File) -> str:
    """Of a wheel that pip chose, such as NumPy's, we know the name and not the path."""
    return file.url() if file.root or file.path != file.name else ""


def _place_cure(file: File) -> str:
    return f"check the place that {SITE_VARIABLE if file.root else HOST_VARIABLE} leads to"


def _copy(file: File) -> None:
    path = Path(_url(file).removeprefix("file://"))
    if not path.is_file():
        raise JaxSetupError(f"cannot fetch {file.name}: there is no {path}", _place_cure(file))
    _keep(path, file)


def _requirement(file: File) -> str:
    name, version, *_ = file.name.split("-")
    if _url(file):
        return f"{name} @ {quote(_url(file), safe='%/:@[]')}"
    return f"{name}=={version} --hash=sha256:{file.sha256}"


def _with_a_second_try(action: Callable[[Path], _Result], venv: Path) -> _Result:
    """`action` downloads with a venv's pip. A newer pip is worth its time only after a fault."""
    try:
        return action(venv)
    except JaxSetupError as error:
        if not re.search(_pip.BROKEN_OFF, str(error)):
            raise
        progress("a transfer broke off; trying again with a pip that can resume it")
        try:
            newer = tools._resuming_pip_venv(Interpreter.at(str(tools.venv_python(venv))))
        except JaxSetupError:  # an index may have no newer pip
            newer = venv
        return action(newer)


def _download(wanted: Sequence[File], venv: Path, target: Sequence[str]) -> None:
    """In one run of pip, which takes half a second to start."""
    title = " ".join(max(wanted, key=lambda file: file.size).name.split("-")[:2])
    if len(wanted) > 1:
        title += f" and {len(wanted) - 1} more"
    lines, size = list(map(_requirement, wanted)), sum(file.size for file in wanted)

    def with_pip_of(venv: Path) -> None:
        # The choice is made, so the site's constraints have no say.
        with _pip.downloaded(
            tools.venv_python(venv), title, lines, "--no-deps", *target, size=size, constraint=""
        ) as paths:
            by_name = {normalize(path.name.partition("-")[0]): path for path in paths}
            for file in wanted:
                _keep(by_name[normalize(file.name.partition("-")[0])], file, shutil.move)

    try:
        _with_a_second_try(with_pip_of, venv)
    except JaxSetupError as error:
        if error.fault.startswith(tuple(file.name for file in wanted)):
            raise
        *said, cure = error.details
        if _url(wanted[0]) and cure == _pip.CURE:
            cure = _place_cure(wanted[0])
        names = ", ".join(file.name for file in wanted)
        raise JaxSetupError(f"cannot fetch {names}", *said, cure) from None


def _fetch_files(wanted: Iterable[File], venv: Path, target: Sequence[str] = ()) -> None:
    """`target` are pip's options for another machine's Python."""
    wanted = list(wanted)
    with _locked(*wanted):
        by_name, by_url = [], []
        for file in wanted:
            with contextlib.suppress(FileNotFoundError):  # its name in an older home
                cached(file).with_suffix(".whl").replace(cached(file))
            if _is_whole(cached(file), file):
                continue
            if _url(file).startswith("file://"):
                _copy(file)
            elif _url(file):
                by_url.append(file)
            else:
                by_name.append(file)
        # pip takes hashes for all of its requirements or for none.
        for group in filter(None, (by_name, by_url)):
            _download(group, venv, target)


def fetch(plan: Plan, venv: Path) -> None:
    """`venv` lends its pip, which knows the site's index, proxy and certificates."""
    _fetch_files(map(plan.file, plan.releases), venv)


def _resolve(title: str, wanted: list[str], venv: Path, target: Sequence[str] = ()) -> list[File]:
    """Fetch the newest wheels that meet some requirements, and all that those need."""

    def with_pip_of(venv: Path) -> list[File]:
        with _pip.downloaded(tools.venv_python(venv), title, wanted, *target) as paths:
            found = list(map(_described, paths))
            for path, file in zip(paths, found):
                with _locked(file):
                    _keep(path, file, shutil.move)
        return found

    return _with_a_second_try(with_pip_of, venv)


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
