"""The repository's table and a site's own, as one."""

import functools
import os
from pathlib import Path
from typing import Dict, List, Tuple

from .. import versions
from ..errors import JaxSetupError
from ..files import as_given
from ._reading import SITE_VARIABLE, read
from ._rows import Release, Source
from ._table import Table

BUILTIN = str(Path(__file__).resolve().parents[1] / "releases.json")


def _left_over(earlier: List[Source], later: List[Source]) -> List[Source]:
    """The earlier trees, for those of their wheels that no later tree builds."""
    taken = {(tree.version, wheel) for tree in later for wheel in tree.builds}
    left = (
        tree._replace(builds=[w for w in tree.builds if (tree.version, w) not in taken])
        for tree in earlier
    )
    return [tree for tree in left if tree.builds]


def merge(tables: Dict[str, Table]) -> Table:
    """Tables by their paths, as one. A later one may repeat an earlier one's wheels, not amend
    them. Its source trees stand, since a site may have recorded one before the repository did.
    """
    releases: Dict[Tuple[str, str], Release] = {}
    sources: List[Source] = []
    for path, table in tables.items():
        for release in table.releases:
            known = releases.setdefault((release.name, release.version), release)
            # Upstream may publish a site's file later. Other bytes would change locked specs.
            if not {f.sha256 for f in release.files} <= {f.sha256 for f in known.files}:
                raise JaxSetupError(
                    f"the release table {path} has other files for {release} than an earlier one",
                    "give the site's build a local version, such as "
                    f"{versions.base(release.version)}+site1",
                )
        sources = _left_over(sources, table.sources) + table.sources
    return Table(releases.values(), sources)


@functools.lru_cache(maxsize=None)
def _merged(paths: Tuple[str, ...]) -> Table:
    return merge({path: read(path) for path in paths})


def site_paths() -> List[str]:
    return list(map(as_given, filter(None, os.environ.get(SITE_VARIABLE, "").split(os.pathsep))))


def load() -> Table:
    """The repository's table, with the site's own after it."""
    return _merged((BUILTIN, *site_paths()))
