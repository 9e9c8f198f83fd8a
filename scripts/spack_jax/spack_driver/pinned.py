"""The commits of Spack and builtin that this project is tested with, and their files."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from spack_repo.jax_rocm.common import JaxSetupError, files, locks

from ..host import activity, home, process
from ..host.tar import unpack_tar


class Pin(NamedTuple):
    name: str
    url: str
    commit: str


SPACK = Pin(
    "spack", "https://github.com/spack/spack.git", "63943396d634faa92cb59474df3558ec9b9b2425"
)
#: The builtin repository, v2026.06.0.
BUILTIN = Pin(
    "spack-packages",
    "https://github.com/spack/spack-packages.git",
    "d4f7c711a6a42f1c4d551c8fd10fce9a11340a81",
)

# A firewall that drops packets would otherwise hold git for many minutes.
_CONTACT_SECONDS = 30
_FETCH_SECONDS = 1800

_LISTING = ".spack-jax-files"
_seen_whole: set[Path] = set()


class SpackUnavailable(JaxSetupError):
    """Spack cannot be fetched from here, or cannot be used."""


def _git(pin: Pin, *arguments: str | Path, timeout: float = _FETCH_SECONDS) -> None:
    # In a git hook these would point every command at the caller's repository.
    stray = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    env = {k: v for k, v in process.isolated(GIT_TERMINAL_PROMPT="0").items() if k not in stray}
    cure = "give git a route to it, or set SPACK_ROOT to a Spack that you have"
    try:
        process.run(["git", *arguments], f"cannot fetch {pin.url}", cure, env, timeout)
    except JaxSetupError as error:
        raise SpackUnavailable(error.fault, *error.details) from None


def _is_whole(folder: Path) -> bool:
    if folder not in _seen_whole and not files.is_as_listed(folder / _LISTING, folder):
        # Earlier releases wrote no listing. Spack never reads the README, so a purge takes it.
        return not (folder / _LISTING).exists() and (folder / "README.md").exists()
    _seen_whole.add(folder)
    return folder.is_dir()


def _files_of(pin: Pin, verb: str, fill: Callable[[Path], None]) -> Path:
    """The folder appears only once it is whole. If it has lost files, they are put back."""
    folder = home.home_folder() / f"{pin.name}-{pin.commit[:12]}"
    if not _is_whole(folder):
        with locks.locked(folder.with_name(f".{folder.name}")), home.scratch() as scratch:
            if not _is_whole(folder):
                clone = scratch / "clone"
                with activity.step(f"{verb} {pin.name} {pin.commit[:12]}"):
                    fill(clone)
                paths = files.files_below(clone)
                files.write_listing(clone / _LISTING, clone, paths)
                # Spack keeps a site's settings among its own files, so those that are there stay.
                for path in [*paths, f"{clone}/{_LISTING}"] if folder.exists() else [str(clone)]:
                    target = folder / os.path.relpath(path, clone)
                    if target.name == _LISTING or not os.path.lexists(target):
                        target.parent.mkdir(parents=True, exist_ok=True)
                        os.replace(path, target)
    return folder


def checkout(pin: Pin) -> Path:
    """The pinned commit's files."""

    def clone(folder: Path) -> None:
        _git(pin, "ls-remote", pin.url, "HEAD", timeout=_CONTACT_SECONDS)
        _git(pin, "init", "--quiet", folder)
        _git(pin, "-C", folder, "fetch", "--quiet", "--depth", "1", pin.url, pin.commit)
        _git(pin, "-C", folder, "checkout", "--quiet", "--detach", pin.commit)

    return _files_of(pin, "fetching", clone)


def pack(pin: Pin, path: Path) -> None:
    """Pack the commit alone, without a site's settings."""
    repository = checkout(pin) / ".git"
    with activity.step(f"packing {pin.name} {pin.commit[:12]}"):
        _git(pin, f"--git-dir={repository}", "archive", f"--output={path}", pin.commit)


def unpack(pin: Pin, path: Path) -> Path:
    """Provide the pinned commit's files from an archive."""

    def extract(folder: Path) -> None:
        folder.mkdir()
        unpack_tar(path, folder, "make the bundle anew")

    return _files_of(pin, "unpacking", extract)


def builtin_repository() -> Path:
    return checkout(BUILTIN) / "repos" / "spack_repo" / "builtin"
