"""Which files and folders of a prefix belong to which distribution.

Paths are strings, relative to the prefix. A venv may list a hundred thousand, which is too many
for pathlib.
"""

import glob
import os
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from ..common.installed import Distribution, distributions


def scheme_of(prefix: Path) -> dict[str, str]:
    name = "nt" if os.name == "nt" else "posix_prefix"
    paths = sysconfig.get_paths(name, vars={"base": str(prefix), "platbase": str(prefix)})
    return {
        **{key: paths[key] for key in ("purelib", "platlib", "scripts", "data")},
        "headers": str(prefix / "include"),
    }


def installed_in(prefix: Path) -> list[Distribution]:
    """List those where this Python would put a wheel."""
    scheme = scheme_of(prefix)
    return distributions({scheme["purelib"], scheme["platlib"]})


def recorded(distribution: Distribution, prefix: Path) -> set[str]:
    """List the files that a distribution has in the prefix."""
    top = os.path.join(prefix, "")
    return {path.removeprefix(top) for path in distribution.files if path.startswith(top)}


def _folders_above(path: str) -> Iterator[str]:
    while path := os.path.dirname(path):
        yield path


def with_folders(paths: set[str]) -> set[str]:
    homes = set(map(os.path.dirname, paths))
    return paths.union(homes, *map(_folders_above, homes))


def units(distribution: Distribution, prefix: Path, of_others: set[str]) -> set[str]:
    """What to move for a distribution: whole packages where it can be, else single files.

    A folder with no `__init__.py`, such as `jax_plugins` or `orbax`, is a namespace that others
    fill too. So is any folder among `of_others`.
    """
    dist_info, paths = distribution.dist_info, recorded(distribution, prefix)
    site = os.path.relpath(dist_info.parent, prefix)
    packages = {folder for folder, name in map(os.path.split, paths) if name == "__init__.py"}
    whole = {folder for folder in packages - of_others if site in _folders_above(folder)}
    whole.add(os.path.relpath(dist_info, prefix))
    loose = [prefix / path for path in paths if whole.isdisjoint(_folders_above(path))]
    loose = [path for path in loose if not path.is_dir()]
    for source in [path for path in loose if path.suffix == ".py"]:
        loose += source.with_name("__pycache__").glob(f"{glob.escape(source.stem)}.*")
    return whole | {os.path.relpath(path, prefix) for path in loose}


def outermost(paths: set[str]) -> list[str]:
    return sorted(path for path in paths if paths.isdisjoint(_folders_above(path)))
