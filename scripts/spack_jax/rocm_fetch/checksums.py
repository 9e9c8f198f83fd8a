"""Holds an archive to its checksum."""

from __future__ import annotations

import re
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, files, progress, user_input

from ..host import activity
from . import archives
from .archives import Archive, Checksum


class Missing(JaxSetupError):
    """There is nothing to compare with. The archive may well be whole."""


def expected(archive: Archive | None, given: str | None) -> Checksum | None:
    """Take the checksum of `--sha256`, which may be a line of sha256sum's, or the known one."""
    if given is None:
        return archive.checksum if archive else None
    match = re.fullmatch(r"(?:sha256[:=] ?)?([0-9a-f]{64})( .*)?", user_input.clean(given).lower())
    if not match:
        raise JaxSetupError(f"{given!r} is no SHA-256", "give the 64 digits that sha256sum prints")
    return Checksum(match[1], "--sha256", "fetch it again, or correct --sha256")


def of_file(path: Path, given: str | None) -> Checksum | None:
    """Find the expected checksum of an archive that is here already."""
    if not path.is_file():
        raise JaxSetupError(f"there is no file at {path}", "name ROCm's .tar.gz with --archive")
    return expected(archives.named(path.name), given)


def verify(path: Path, checksum: Checksum | None) -> str:
    """Returns the archive's SHA-256."""
    with activity.step(f"checking {path.name}"):
        found = files.sha256(path)
    if not checksum and not archives.with_checksum(found):  # it may only have been renamed
        raise Missing(
            f"no checksum is on record for {path.name}",
            f"its SHA-256 is {found}",
            "if you trust that, give it with --sha256 and run this again",
        )
    if checksum and found != checksum.sha256:
        raise JaxSetupError(
            f"{path.name} has a wrong checksum",
            f"its SHA-256 is {found}",
            f"it should be {checksum.sha256}, according to {checksum.source}",
            checksum.cure,
        )
    progress(f"  its SHA-256 is {found}")
    return found
