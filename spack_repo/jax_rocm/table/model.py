"""Releases, source trees and trials, in order and by name."""

from typing import Dict, Iterable, List, Optional, Tuple, Union

from ..common import versions
from ..common.lists import grouped
from ..common.projects import Project, is_library
from ..common.wheel_names import pjrt_name
from .entries import Release, Source, Trial


def _part(project: Project) -> str:
    """A package's name in a tree's `builds`."""
    return project.gpu or project.kind


class Table:
    def __init__(
        self,
        releases: Iterable[Release] = (),
        sources: Iterable[Source] = (),
        trials: Iterable[Trial] = (),
    ) -> None:
        self.releases = sorted(releases, key=lambda r: (r.name, versions.sort_key(r.version)))
        self.sources = sorted(sources, key=lambda s: (versions.sort_key(s.version), s.repo))
        self._releases = {(r.name, r.version): r for r in self.releases}
        self._trees: Dict[Tuple[str, str], Source] = {}
        for tree in self.sources:
            for part in tree.builds:
                self._trees.setdefault((part, tree.version), tree)
        self._trials: Dict[Tuple[str, str], Trial] = {}
        for trial in sorted(trials, key=lambda t: (t.name, versions.sort_key(t.version))):
            self._trials[trial.name, trial.version] = self.trial(trial).followed_by(trial)
        self.trials = list(self._trials.values())

    def get(self, name: str, version: str) -> Optional[Release]:
        return self._releases.get((name, version))

    def named(self, name: str) -> List[Release]:
        """List the releases of one wheel, oldest first."""
        return [release for release in self.releases if release.name == name]

    def select(self, kind: str, gpu: str = "") -> List[Release]:
        """The releases of one Spack package, of every GPU major."""
        return [r for r in self.releases if (r.project.kind, r.project.gpu) == (kind, gpu)]

    def libraries(self) -> Dict[str, List[Release]]:
        """The releases of each distribution that is no part of JAX, by a name such as absl-py."""
        return grouped((r.project.kind, r) for r in self.releases if is_library(r.project))

    def trial(self, release: Union[Release, Trial]) -> Trial:
        """An empty one, if the release has not been tried."""
        key = release.name, release.version
        return self._trials.get(key) or Trial(*key, passed=[], failed={})

    def trees(self, project: Project) -> List[Source]:
        """The source trees of one Spack package."""
        return [tree for tree in self.sources if _part(project) in tree.builds]

    def tree(self, project: Project, version: str) -> Optional[Source]:
        """The source tree of one version of a Spack package."""
        return self._trees.get((_part(project), version))

    def pjrt_of(self, plugin: Release) -> Optional[Release]:
        return self.get(pjrt_name(plugin.name), plugin.row.get("pjrt", ""))
