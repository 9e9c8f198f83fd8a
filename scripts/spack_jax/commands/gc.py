import argparse
from pathlib import Path

from spack_repo.jax_rocm.common import user_input
from spack_repo.jax_rocm.common.errors import JaxSetupError

from ..folder import garbage_collection, register
from ..host import activity, home

HELP = "free what `spack-jax install` has stored and no install folder uses"
EXAMPLE = "spack-jax gc --dry-run"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--dry-run", action="store_true", help="list it, and remove nothing")
    add(
        "--forget",
        type=user_input.path,
        action="append",
        default=[],
        metavar="DIR",
        help="count this folder as deleted, though it cannot be seen to be",
    )


def _size(path: Path) -> int:
    return sum(each.lstat().st_size for each in [path, *path.rglob("*")] if each.exists())


def _forgotten(given: list[Path]) -> list[Path]:
    folders = [path.resolve() for path in given]
    for folder in folders:
        if folder not in register.known():
            raise JaxSetupError(f"{folder} is no install folder", "`spack-jax list` shows them")
        if (folder / "venv").exists():
            raise JaxSetupError(f"{folder} is there, and would stop working", "remove it first")
    return folders


def run(args: argparse.Namespace) -> int:
    with home.alone() as is_alone:
        garbage = garbage_collection.find(_forgotten(args.forget))
        sizes = {path: _size(path) for path in garbage.paths}
        for folder in garbage.gone:
            print(f"gone: {folder}")
        for path, size in sizes.items():
            print(f"unused: {path} ({activity.amount(size)})")
        if not args.dry_run:
            garbage_collection.remove(garbage)
            if is_alone:
                home.clear_scratch()
    print(f"{'would free' if args.dry_run else 'freed'} {activity.amount(sum(sizes.values()))}")
    return 0
