"""The repository's table and a site's own, as one."""

import functools
import os
from pathlib import Path
from typing import Dict, List, Tuple

from ..common import versions
from ..common.errors import JaxSetupError
from ..common.files import as_given
from ..common.user_input import place
from .entries import Release, Source
from .model import Table
from .reading import SITE_VARIABLE, read_table

OUR_TABLE = str(Path(__file__).resolve().parents[1] / "releases.json")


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


def load_table() -> Table:
    """The repository's table, with the site's own after it."""
    return _merged((OUR_TABLE, *site_table_paths()))
