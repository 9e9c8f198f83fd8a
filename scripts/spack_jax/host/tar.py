"""Unpacks an archive as it is, and never outside its folder.

tarfile's own filters would do, but the Pythons of several long-lived distributions have none.
"""

import gzip
import lzma
import os
import shutil
import tarfile
import zlib
from pathlib import Path, PurePosixPath

from spack_repo.jax_rocm.common import JaxSetupError

MOST_BYTES = 64 << 30
MOST_FILES = 500_000

_DAMAGE = (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError)
_NAME_CLASHES = (FileExistsError, NotADirectoryError, IsADirectoryError)


class _Refused(Exception):
    """Its text follows the archive's name."""


def _inside(folder: Path, name: str) -> Path:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts:
        raise _Refused(f"holds {name!r}, which would leave the folder")
    return folder / path


def _write(archive: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    """No link is there yet, so no file can be written through one."""
    path = _inside(folder, member.name)
    if member.isdir():
        return path.mkdir(parents=True, exist_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    if member.islnk():
        if not _inside(folder, member.linkname).is_file():
            raise _Refused(f"links {member.name!r} to {member.linkname!r}, which it lacks")
        return os.link(_inside(folder, member.linkname), path)
    content = archive.extractfile(member) if member.isreg() else None
    if not content:
        raise _Refused(f"holds {member.name!r}, which is no file, folder or link")
    with path.open("xb") as stream:
        shutil.copyfileobj(content, stream, 1 << 20)
    path.chmod(0o755 if member.mode & 0o100 else 0o644)
    os.utime(path, (member.mtime, member.mtime))


def _link(links: dict[Path, str], folder: Path) -> None:
    for path in links:
        if not links.keys().isdisjoint(path.parents):
            raise _Refused(f"holds {str(path.relative_to(folder))!r}, which lies below a link")
    for path, target in links.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(target)


def _require_links_inside(links: dict[Path, str], top: Path) -> None:
    for path, target in links.items():
        as_written = Path(
            os.path.normpath(os.path.join(os.path.relpath(path.parent, top), target))
        )
        is_inside = Path(os.path.realpath(path)).is_relative_to(top)
        if as_written.is_absolute() or ".." in as_written.parts or not is_inside:
            name = str(path.relative_to(top))
            raise _Refused(f"links {name!r} to {target!r}, which would leave the folder")


def _top_of(folder: Path, marker: str, links: dict[Path, str]) -> Path:
    """Packed again, an archive may have gained a folder on top, with some litter beside that."""
    tops = [each for each in folder.iterdir() if (each / marker).is_dir() and each not in links]
    return tops[0] if len(tops) == 1 and not (folder / marker).exists() else folder


def _unpack(path: Path, folder: Path, marker: str) -> Path:
    links, size = {}, 0
    with tarfile.open(path) as archive:
        for count, member in enumerate(archive, 1):
            size += member.size
            if size > MOST_BYTES or count > MOST_FILES:
                raise _Refused(
                    f"is past the limit of {MOST_BYTES >> 30} GiB or {MOST_FILES} files"
                )
            if member.issym():
                links[_inside(folder, member.name)] = member.linkname
            else:
                _write(archive, member, folder)
    _link(links, folder)
    top = folder if not marker else _top_of(folder, marker, links)
    _require_links_inside({k: v for k, v in links.items() if top in k.parents}, top)
    return top


def unpack_tar(path: Path, folder: Path, cure: str, marker: str = "") -> Path:
    """Unpack into an empty folder. Return the top: with `marker`, the folder that has that one."""
    try:
        return _unpack(path, folder.resolve(), marker)
    except _Refused as refusal:
        raise JaxSetupError(f"{path.name} {refusal}", cure) from None
    except (*_DAMAGE, *_NAME_CLASHES, OverflowError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise JaxSetupError(f"{path.name} is no whole tar archive: {cause}", cure) from None
