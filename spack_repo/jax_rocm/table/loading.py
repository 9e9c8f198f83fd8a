"""Reads the repository's table and a site's own, and names the place of any fault in them."""

import functools
import json
import os
from pathlib import Path
from typing import Any, Dict, List, Tuple

from ..common import versions
from ..common.errors import JaxSetupError
from ..common.files import as_given
from ..common.user_input import place
from ..common.wheel_names import misnaming, split_file_name
from .entries import Release, Source, Trial
from .model import Table
from .schema import MAX_BYTES, Invalid, validate
from .wheel_tags import wheel_slot

SITE_VARIABLE = "SPACK_JAX_RELEASES"
OUR_TABLE = str(Path(__file__).resolve().parents[1] / "releases.json")


def _broken(path: str, place: str, cause: str) -> JaxSetupError:
    return JaxSetupError(
        f"the release table {path} is broken at {place}: {cause}",
        "mend it, or write it anew with `spack-jax release add`",
    )


def _parse(path: str) -> Any:
    try:
        with open(path, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise JaxSetupError(
            f"cannot read the release table {path}: {error.strerror}",
            f"correct {SITE_VARIABLE}, or write it with `spack-jax release add --wheelhouse`",
        ) from None
    if len(data) > MAX_BYTES:
        raise _broken(path, "its end", f"it is over the limit of {MAX_BYTES >> 20} MiB")
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise _broken(path, f"line {error.lineno}, column {error.colno}", error.msg) from None
    except (ValueError, RecursionError):
        raise _broken(path, "its start", "it is not JSON in UTF-8") from None


def _check_row(row: Dict[str, Any], place: str) -> None:
    """What the format's types cannot say: the row agrees with its files' names."""
    fault = misnaming(row["name"])
    if fault:
        raise Invalid(f"{place}.name", f"{row['name']!r} is not the name of a JAX wheel: {fault}")
    slots = set()
    for index, file in enumerate(row["files"]):
        name = file["path"].rpartition("/")[2]
        slot = "sdist" if name.endswith(".tar.gz") else wheel_slot(name)
        if not slot or split_file_name(name) != (row["name"], row["version"]):
            raise Invalid(f"{place}.files[{index}]", f"{name} is not a wheel of this release")
        if slot in slots:
            raise Invalid(f"{place}.files[{index}]", f"{name} repeats a Python and platform")
        slots.add(slot)


def read_table(path: str) -> Table:
    """One table file, checked."""
    data = _parse(path)
    releases: Dict[Tuple[str, str], Release] = {}
    try:
        validate(data)
        for index, row in enumerate(data["releases"]):
            _check_row(row, f"releases[{index}]")
            root = row.get("root", "")
            if root and "://" not in root:
                folder = os.path.join(os.path.dirname(os.path.realpath(path)), root)
                root = "file://" + Path(os.path.normpath(folder)).as_posix()
            release = Release(row, root)
            if releases.setdefault((release.name, release.version), release) is not release:
                raise Invalid(f"releases[{index}]", f"{release} is listed twice")
    except Invalid as error:
        raise _broken(path, *error.args) from None
    sources = (Source(**row) for row in data.get("sources", ()))
    return Table(releases.values(), sources, (Trial(**row) for row in data.get("trials", ())))


def _left_over(earlier: List[Source], later: List[Source]) -> List[Source]:
    """The earlier trees, for those of their wheels that no later tree builds."""
    taken = {(tree.version, wheel) for tree in later for wheel in tree.builds}
    left = (
        tree._replace(builds=[w for w in tree.builds if (tree.version, w) not in taken])
        for tree in earlier
    )
    return [tree for tree in left if tree.builds]


def _grown(known: Release, later: Release, path: str) -> Release:
    """Upstream may publish a site's file later, and a site may record upstream's first."""
    digests = {file.sha256 for file in known.files}
    new = [file for file in later.row["files"] if file["sha256"] not in digests]
    if not new:
        return known
    root = known.files[0].root
    grown = Release({**known.row, "files": known.row["files"] + new}, root)
    # Other bytes for the same Python and platform would change locked specs.
    if later.files[0].root != root or len(grown.wheels) + bool(grown.sdist) < len(grown.files):
        raise JaxSetupError(
            f"the release table {path} has other files for {later} than an earlier one",
            f"give the site's build a local version, such as {versions.base(later.version)}+site1",
        )
    return grown


def merge_tables(tables: Dict[str, Table]) -> Table:
    """Tables by their paths, as one. A later one may repeat an earlier one's wheels and add
    to them, not replace them. Its source trees and its trials stand, since a site may have
    recorded one before the repository did.
    """
    releases: Dict[Tuple[str, str], Release] = {}
    sources: List[Source] = []
    for path, table in tables.items():
        for release in table.releases:
            key = release.name, release.version
            releases[key] = _grown(releases[key], release, path) if key in releases else release
        sources = _left_over(sources, table.sources) + table.sources
    trials = (trial for table in tables.values() for trial in table.trials)
    return Table(releases.values(), sources, trials)


@functools.lru_cache(maxsize=None)
def _merged(paths: Tuple[str, ...]) -> Table:
    return merge_tables({path: read_table(path) for path in paths})


def site_table_paths() -> List[str]:
    given = os.environ.get(SITE_VARIABLE, "").split(os.pathsep)
    return list(map(as_given, filter(None, map(place, given))))


def is_on_the_index(name: str, version: str, sha256: str) -> bool:
    """Tell whether a wheel is the package index's own, by its checksum."""
    release = load_table().get(name, version)
    return bool(release and any(f.sha256 == sha256 and not f.root for f in release.files))


def load_table() -> Table:
    """The repository's table, with the site's own after it."""
    return _merged((OUR_TABLE, *site_table_paths()))
