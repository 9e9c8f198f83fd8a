import argparse
import contextlib
import os
import shutil
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, files
from spack_repo.jax_rocm.common.command_line import Parser

from ..folder import register, store
from ..host import activity, downloads, home
from ..rocm_fetch import download

HELP = "free the downloads and the unpacked wheels, which no install needs"
EXAMPLE = "spack-jax gc --dry-run"


def configure(parser: Parser) -> None:
    parser.flag("--dry-run", "list it, and remove nothing")
    text = "take this folder off the list, though it cannot be seen to be deleted"
    parser.path("--forget", "DIR", text, action="append", default=[])


def _size(path: Path) -> int:
    """A file that has a hard link elsewhere frees nothing."""
    facts = map(os.lstat, files.files_below(path) if path.is_dir() else [str(path)])
    return sum(each.st_size for each in facts if each.st_nlink == 1)


def _gone(given: list[Path]) -> list[Path]:
    """A folder whose parent is missing too may lie on a disk that is not mounted here."""
    folders, known = [path.resolve() for path in given], register.known()
    for folder in set(folders).difference(known):
        raise JaxSetupError(f"{folder} is no install folder", "`spack-jax list` shows them")
    for folder in known:
        with contextlib.suppress(OSError):
            if folder.name not in os.listdir(folder.parent):
                folders.append(folder)
    return folders


def run(args: argparse.Namespace) -> int:
    with contextlib.nullcontext() if args.dry_run else home.alone():
        # Ours are told from a user's files by their names.
        entries = sorted(store.unpacked().glob("[a-z]*-" + "[0-9a-f]" * 12))
        paths = [*entries, *downloads.kept(), *download.unfinished()]
        sizes = {path: _size(path) for path in paths}
        for folder in _gone(args.forget):
            print(f"gone: {folder}")
            if not args.dry_run:
                register.forget(folder)
        for path, size in sizes.items():
            print(f"unused: {path} ({activity.amount(size)})")
            if not args.dry_run:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    print(f"{'would free' if args.dry_run else 'freed'} {activity.amount(sum(sizes.values()))}")
    return 0
