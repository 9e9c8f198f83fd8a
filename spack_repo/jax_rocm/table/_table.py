"""Releases and source trees, in order and by name."""

from typing import Dict, Iterable, List, Optional, Tuple

from .. import versions
from ..naming import Project, pjrt_name
from ._rows import Release, Source


def _part(project: Project) -> str:
    """A package's name in a tree's `builds`."""
    return project.gpu or project.kind


class Table:
    def __init__(self, releases: Iterable[Release] = (), sources: Iterable[Source] = ()) -> None:
        self.releases = sorted(releases, key=lambda r: (r.name, versions.sort_key(r.version)))
        self.sources = sorted(sources, key=lambda s: (versions.sort_key(s.version), s.repo))
        self._releases = {(r.name, r.version): r for r in self.releases}
        self._trees: Dict[Tuple[str, str], Source] = {}
        for tree in self.sources:
            for part in tree.builds:
                self._trees.setdefault((part, tree.version), tree)

    def get(self, name: str, version: str) -> Optional[Release]:
        return self._releases.get((name, version))

    def select(self, kind: str, gpu: str = "") -> List[Release]:
        """The releases of one Spack package, of every GPU major."""
        return [r for r in self.releases if (r.project.kind, r.project.gpu) == (kind, gpu)]

    def trees(self, project: Project) -> List[Source]:
        """The source trees of one Spack package."""
        return [tree for tree in self.sources if _part(project) in tree.builds]

    def tree(self, project: Project, version: str) -> Optional[Source]:
        """The source tree of one version of a Spack package."""
        return self._trees.get((_part(project), version))

    def pjrt_of(self, plugin: Release) -> Optional[Release]:
        return self.get(pjrt_name(plugin.name), plugin.row.get("pjrt", ""))
