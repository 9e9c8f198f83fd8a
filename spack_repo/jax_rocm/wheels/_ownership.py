"""Which files and folders of a prefix belong to which distribution."""

from __future__ import annotations

import csv
import glob
import os
import sysconfig
from collections.abc import Iterable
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


def recorded(dist_info: Path, prefix: Path) -> set[Path]:
    """The files that a distribution has in the prefix, relative to it."""
    try:
        lines = (dist_info / "RECORD").read_text("utf-8", "replace").splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return set()
    names = (name for name, *_ in filter(None, csv.reader(lines)))
    paths = (Path(os.path.normpath(dist_info.parent / name)) for name in names)
    return {path.relative_to(prefix) for path in paths if prefix in path.parents}


def with_folders(paths: Iterable[Path]) -> set[Path]:
    return {each for path in paths for each in (path, *path.parents)}


def units(dist_info: Path, prefix: Path, of_others: set[Path]) -> set[Path]:
    """What to move for a distribution: whole packages where it can be, else single files.

    A folder with no `__init__.py`, such as `jax_plugins` or `orbax`, is a namespace that others
    fill too. So is any folder among `of_others`.
    """
    site, paths = dist_info.parent.relative_to(prefix), recorded(dist_info, prefix)
    packages = {path.parent for path in paths if path.name == "__init__.py"}
    whole = {folder for folder in packages - of_others if site in folder.parents}
    whole.add(dist_info.relative_to(prefix))
    loose = {path for path in paths if whole.isdisjoint(path.parents)}
    loose = {path for path in loose if not (prefix / path).is_dir()}
    for source in [path for path in loose if path.suffix == ".py"]:
        compiled = (prefix / source.parent / "__pycache__").glob(f"{glob.escape(source.stem)}.*")
        loose.update(path.relative_to(prefix) for path in compiled)
    return whole | loose


def outermost(paths: set[Path]) -> list[Path]:
    return sorted(path for path in paths if paths.isdisjoint(path.parents))
