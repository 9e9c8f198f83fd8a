"""Which files and folders of a prefix belong to which distribution.

Paths are strings, relative to the prefix. A venv may list a hundred thousand, which is too many
for pathlib.
"""

from __future__ import annotations

import csv
import glob
import os
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..naming import normalize


def scheme_of(prefix: Path) -> dict[str, str]:
    name = "nt" if os.name == "nt" else "posix_prefix"
    paths = sysconfig.get_paths(name, vars={"base": str(prefix), "platbase": str(prefix)})
    return {
        **{key: paths[key] for key in ("purelib", "platlib", "scripts", "data")},
        "headers": str(prefix / "include"),
    }


def distributions(prefix: Path) -> dict[Path, str]:
    """Each .dist-info folder, with its distribution's name."""
    scheme = scheme_of(prefix)
    sites = {Path(scheme["purelib"]), Path(scheme["platlib"])}
    folders = (folder for site in sites for folder in site.glob("*.dist-info"))
    return {folder: normalize(folder.name.partition("-")[0]) for folder in folders}


def listed(record: str, site: str) -> list[str]:
    """The absolute paths in the text of a RECORD."""
    names = (name for name, *_ in filter(None, csv.reader(record.splitlines())))
    return [os.path.normpath(os.path.join(site, name)) for name in names]


def lost(paths: Iterable[str]) -> list[str]:
    """Those of them that are gone. Bytecode may come and go."""
    return [path for path in paths if not path.endswith(".pyc") and not os.path.exists(path)]


def recorded(dist_info: Path, prefix: Path) -> set[str]:
    """The files that a distribution has in the prefix."""
    try:
        record = (dist_info / "RECORD").read_text("utf-8", "replace")
    except (FileNotFoundError, NotADirectoryError):
        return set()
    paths, top = listed(record, str(dist_info.parent)), os.path.join(prefix, "")
    return {path.removeprefix(top) for path in paths if path.startswith(top)}


def _folders_above(path: str) -> Iterator[str]:
    while path := os.path.dirname(path):
        yield path


def with_folders(paths: set[str]) -> set[str]:
    homes = set(map(os.path.dirname, paths))
    return paths.union(homes, *map(_folders_above, homes))


def units(dist_info: Path, prefix: Path, of_others: set[str]) -> set[str]:
    """What to move for a distribution: whole packages where it can be, else single files.

    A folder with no `__init__.py`, such as `jax_plugins` or `orbax`, is a namespace that others
    fill too. So is any folder among `of_others`.
    """
    site, paths = os.path.relpath(dist_info.parent, prefix), recorded(dist_info, prefix)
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
