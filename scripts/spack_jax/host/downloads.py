"""Fetches wheels once, into a folder that both engines read."""

import contextlib
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from spack_repo.jax_rocm.common import JaxSetupError, files, locks, progress
from spack_repo.jax_rocm.common.wheel_names import split_file_name
from spack_repo.jax_rocm.table.entries import HOST_VARIABLE, File
from spack_repo.jax_rocm.table.loading import SITE_VARIABLE

from . import home, pip, tools
from .interpreter import Interpreter
from .venvs import venv_python

_Result = TypeVar("_Result")


def archive() -> Path:
    return source_cache() / "_source-cache/archive"


def cached(file: File) -> Path:
    """Where Spack looks before it fetches. What it does not unpack has no extension there."""
    return archive() / file.sha256[:2] / file.sha256


@contextlib.contextmanager
def locked(*wanted: File) -> Iterator[None]:
    """Hold these files' places in the cache, and not those of the others in the same folder."""
    with contextlib.ExitStack() as stack:
        for path in sorted(set(map(cached, wanted))):
            stack.enter_context(locks.locked(path.with_name(f".{path.name}")))
        yield


def resolutions() -> Path:
    return source_cache() / "resolved"


def kept() -> list[Path]:
    """List the wheels and pip's answers. They are told from a user's files by their names."""
    checksum = "[0-9a-f]" * 64
    return sorted([*archive().glob(f"??/{checksum}"), *resolutions().glob(f"{checksum}.json")])


def is_whole(path: Path, file: File) -> bool:
    return path.is_file() and files.sha256(path) == file.sha256


def keep(path: Path, file: File, put: Callable[[Path, Path], object] = shutil.copyfile) -> None:
    """Put a file into the cache, unless it is not what it should be."""
    cached(file).parent.mkdir(parents=True, exist_ok=True)
    with files.replacing(cached(file)) as copy:
        put(path, copy)
        if not is_whole(copy, file):
            size = copy.stat().st_size
            cause = f"its SHA-256 should be {file.sha256}"
            if size < file.size:
                cause = f"it has {size} bytes of {file.size}, so it may have been cut short"
            cure = "fetch it from a place that has the original"
            raise JaxSetupError(f"{file.name} has a wrong checksum", cause, cure)


def _move_in(path: Path, file: File) -> None:
    """Do as `keep` does, for a file whose checksum has just been computed."""
    cached(file).parent.mkdir(parents=True, exist_ok=True)
    with files.replacing(cached(file)) as copy:
        shutil.move(path, copy)


def _url(file: File) -> str:
    """Return its URL. For a wheel that pip chose, such as NumPy's, none is known."""
    return file.url() if file.root or file.path != file.name else ""


def _place_cure(file: File) -> str:
    return f"check the place that {SITE_VARIABLE if file.root else HOST_VARIABLE} leads to"


def _copy(file: File) -> None:
    path = Path(_url(file).removeprefix("file://"))
    if not path.is_file():
        raise JaxSetupError(f"cannot fetch {file.name}: there is no {path}", _place_cure(file))
    keep(path, file)


def _requirement(file: File) -> str:
    name, version = split_file_name(file.name)
    if _url(file):
        return f"{name} @ {quote(_url(file), safe='%/:@[]')}"
    return f"{name}=={version} --hash=sha256:{file.sha256}"


def _with_a_second_try(action: Callable[[Path], _Result], venv: Path) -> _Result:
    """`action` downloads with a venv's pip. A newer pip is worth its time only after a fault."""
    try:
        return action(venv)
    except JaxSetupError as error:
        if not re.search(pip.BROKEN_OFF, str(error)):
            raise
        progress("a transfer broke off; trying again with a pip that can resume it")
        try:
            newer = tools.resuming_pip_venv(Interpreter.at(str(venv_python(venv))))
        except JaxSetupError:  # an index may have no newer pip
            newer = venv
        return action(newer)


def _download(wanted: Sequence[File], venv: Path, target: Sequence[str]) -> None:
    """Download them in one run of pip, which takes half a second to start."""
    title = " ".join(split_file_name(max(wanted, key=lambda file: file.size).name))
    if len(wanted) > 1:
        title += f" and {len(wanted) - 1} more"
    lines, size = list(map(_requirement, wanted)), sum(file.size for file in wanted)

    def with_pip_of(venv: Path) -> None:
        # The choice is made, so the site's constraints have no say.
        with pip.downloaded(
            venv_python(venv), title, lines, "--no-deps", *target, size=size, constraint=""
        ) as paths:
            by_name = {split_file_name(path.name)[0]: path for path in paths}
            for file in wanted:
                path = by_name[split_file_name(file.name)[0]]
                if _url(file):
                    keep(path, file, shutil.move)
                else:  # pip has compared the checksum
                    _move_in(path, file)

    try:
        _with_a_second_try(with_pip_of, venv)
    except JaxSetupError as error:
        if error.fault.startswith(tuple(file.name for file in wanted)):
            raise
        *said, cure = error.details
        if _url(wanted[0]) and cure == pip.CURE:
            cure = _place_cure(wanted[0])
        names = ", ".join(file.name for file in wanted)
        raise JaxSetupError(f"cannot fetch {names}", *said, cure) from None


def fetch(wanted: Iterable[File], venv: Path, target: Sequence[str] = ()) -> None:
    """`target` are pip's options for another machine's Python."""
    wanted = list(wanted)
    with locked(*wanted):
        by_name, by_url = [], []
        for file in wanted:
            if is_whole(cached(file), file):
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


def link_into(wheelhouse: Path, wanted: Sequence[File]) -> None:
    """Give some fetched wheels their own names in a folder."""
    for file in wanted:
        (wheelhouse / file.name).symlink_to(cached(file))


def fetch_newest(
    title: str, wanted: list[str], venv: Path, target: Sequence[str] = ()
) -> list[File]:
    """Fetch the newest wheels that meet some requirements, and all that those need."""

    def with_pip_of(venv: Path) -> list[File]:
        with pip.downloaded(venv_python(venv), title, wanted, *target) as paths:
            found = [File(path.name, files.sha256(path), path.stat().st_size) for path in paths]
            for path, file in zip(paths, found):
                with locked(file):
                    _move_in(path, file)
        return found

    return _with_a_second_try(with_pip_of, venv)


def source_cache() -> Path:
    return home.home_folder() / "downloads"
