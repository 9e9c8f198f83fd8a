"""One Spack package's share of the release table."""

from typing import Any, Dict, Iterable, List, NamedTuple, Optional, Tuple

from spack.package import Version, ver

from ..common import versions
from ..common.lists import consecutive, grouped
from ..common.projects import Project
from ..table.entries import File, Release, Source
from ..table.loading import load_table
from .fetching import fetch_arguments


class Flag(NamedTuple):
    """A variant that is on or off, and that only some versions have."""

    name: str
    when: str


class Catalog:
    """`kind` is `jax`, `jaxlib`, `plugin` or `pjrt`, or the name of any other distribution."""

    def __init__(self, kind: str, gpu: str = "") -> None:
        self.project = Project(kind, gpu)
        self.table = load_table()
        self.rows = self.table.select(kind, gpu)
        self.trees = self.table.trees(self.project)
        #: A version has a row for each major of its toolkit.
        self.rows_of = grouped((row.version, row) for row in self.rows)
        #: Every version that has a file or a tree, in Spack's order.
        self.known = sorted({*self.rows_of, *(t.version for t in self.trees)}, key=_in_spack)
        self._positions = {text: position for position, text in enumerate(self.known)}

    def versions(self) -> Dict[str, Dict[str, Any]]:
        """Each version, newest first, with one of its files. A concrete spec picks its own."""
        found = {}
        for text in reversed(self.known):
            rows = self.rows_of.get(text)
            shown = _for_show(rows[-1]) if rows else self.tree_for(text)
            assert shown
            found[versions.to_spack(text)] = fetch_arguments(shown)
        return found

    def extras(self) -> List[Flag]:
        """The extras that the table records."""
        texts = grouped((extra, row.version) for row in self.rows for extra in row.extras)
        return [Flag(extra, self.span(some)) for extra, some in texts.items()]

    def labels(self) -> List[Flag]:
        """List the variants that let a spec spell a site's version as 0.10.0+site1."""
        texts = grouped((text.partition("+")[2], text) for text in self.known if "+" in text)
        names = [name for name in texts if name not in ("rocm", "cuda", "nccl")]
        return [Flag(name, self.span(texts[name])) for name in names]

    def row_for(self, spack_version: str, major: int = 0) -> Optional[Release]:
        rows = (row for row in self.rows if versions.to_spack(row.version) == spack_version)
        return next((row for row in rows if row.project.major == major), None)

    def tree_for(self, spack_version: str) -> Optional[Source]:
        return self.table.tree(self.project, spack_version)

    def requirement_rows(self) -> List[Tuple[str, Release]]:
        """Each version with its rows. One with only a tree borrows those of the one before."""
        pairs: List[Tuple[str, Release]] = []
        latest: List[Release] = []
        for text in self.known:
            own = self.rows_of.get(text, [])
            pairs += [(text, row) for row in own or latest]
            if own and "+" not in text:
                latest = own
        return pairs

    def span(self, wanted: Iterable[str]) -> str:
        """`@0.5.0:0.6.2,=0.9.0`: these versions, and no other that the table has."""
        positions = sorted({self._positions[text] for text in wanted if text in self._positions})
        parts = []
        for run in consecutive(positions):
            texts = [versions.to_spack(self.known[position]) for position in run]
            following = run[-1] + 1
            # A range that ends at 0.9.0 would take in a following 0.9.0.1 as well.
            while len(texts) > 1 and self._is_covered(following, f":{texts[-1]}"):
                parts.append(f"={texts.pop()}")
            parts.append(f"{texts[0]}:{texts[-1]}" if len(texts) > 1 else f"={texts[0]}")
        return "@" + ",".join(parts)

    def _is_covered(self, position: int, ranges: str) -> bool:
        if position == len(self.known):
            return False
        return bool(_in_spack(self.known[position]).satisfies(ver(ranges)))


def _for_show(row: Release) -> File:
    """The file that `spack info` shows."""
    for_linux = [file for (_, where), file in row.wheels.items() if where == "linux-x86_64"]
    return (for_linux or list(row.wheels.values()) or row.files)[-1]


def _in_spack(text: str) -> Any:
    return Version(versions.to_spack(text))
