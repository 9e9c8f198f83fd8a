"""Every artifact that the table can give, for a CI system to build or to smoke-install."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.common.projects import CPU_KINDS, GPU_KINDS, TITLES, Project
from spack_repo.jax_rocm.common.wheel_names import wheel_name
from spack_repo.jax_rocm.rules import transformer_engine
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.rules.source_trees import tree_faults
from spack_repo.jax_rocm.rules.toolkits import built_on
from spack_repo.jax_rocm.rules.wheels import wheel_faults
from spack_repo.jax_rocm.table.entries import Release
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.table.wheel_tags import PLATFORMS, is_one_python
from spack_repo.jax_rocm.toolkit.model import Toolkit

from ..resolve.verdicts import Judge

PROJECTS = [Project(kind) for kind in CPU_KINDS]
PROJECTS += [Project(kind, gpu) for gpu in TITLES for kind in GPU_KINDS]

_Slot = tuple[str, str]


@dataclass(frozen=True)
class Row:
    artifact: str
    jax: str
    rocm: str
    cuda: str
    python: str
    platform: str
    wheel: str
    #: `bazel` where there is a tree to build, else `wheel`.
    build_system: str
    #: The repository that it is built from; empty for a published wheel.
    tree: str
    #: Whether the jaxlib beside it is `built` or `upstream`.
    jaxlib: str


def _oldest_first(slot: _Slot) -> tuple[object, ...]:
    python, platform = slot
    return PLATFORMS.index(platform), versions.numbers(python), python


def _site(slot: _Slot, gpu: str, toolkit: str) -> Site:
    site = Site(*slot)
    if gpu == "rocm":
        return site._replace(rocm=Toolkit(gpu, toolkit))
    return site._replace(cuda=Toolkit(gpu, toolkit)) if gpu else site


class Matrix:
    """`toolkits` names the ROCm and CUDA releases to cover, in place of the table's own."""

    def __init__(self, table: Table, toolkits: dict[str, Sequence[str]]) -> None:
        self._table, self._toolkits = table, toolkits

    def _toolkits_for(self, gpu: str, own: list[Release]) -> Sequence[str]:
        """List the named toolkits, or for each major the one that its wheel was built on."""
        if not gpu:
            return [""]
        if self._toolkits[gpu]:
            return self._toolkits[gpu]
        by_major = {}
        for release in [*self._table.select("pjrt", gpu), *own]:
            major = release.project.major
            pjrt = self._table.pjrt_of(release) or release
            by_major[major] = built_on(self._table, pjrt) if gpu == "rocm" else str(major)
        return [by_major[major] for major in sorted(by_major)]

    def _published(self, release: Release, toolkit: str) -> Iterator[_Slot]:
        """The Pythons and platforms on which a published wheel can be installed."""
        gpu, pjrt = release.project.gpu, self._table.pjrt_of(release)
        if gpu == "cuda" and "." not in toolkit:  # a bare major stands for its newest release
            toolkit += ".999"
        slots = set(release.wheels)
        # A wheel for several Pythons is tried with those that its jaxlib is for.
        jaxlib = self._table.get("jaxlib", versions.base(release.version))
        if jaxlib:
            slots.update(jaxlib.wheels)
        wheels = [release, pjrt] if pjrt else [release]
        for python, platform in slots:
            if is_one_python(python) and platform in PLATFORMS:
                site = _site((python, platform), gpu, toolkit)
                if not wheel_faults(self._table, wheels, site):
                    yield python, platform

    def _trees(
        self, project: Project, jax: str, toolkit: str, own: list[Release]
    ) -> dict[_Slot, str]:
        """Map each Python and platform to its tree's repository. A published wheel has none."""
        found = {slot: "" for release in own for slot in self._published(release, toolkit)}
        tree = self._table.tree(project, jax)
        if tree:
            for slot in itertools.product(tree.pythons, PLATFORMS):
                if not tree_faults(tree, project.gpu, _site(slot, project.gpu, toolkit)):
                    found[slot] = tree.repo
        return found

    def _row(self, project: Project, jax: str, toolkit: str, slot: _Slot, tree: str) -> Row:
        python, platform = slot
        jaxlib = self._table.get("jaxlib", jax)
        if project.kind == "jaxlib":
            is_upstream = not tree
        else:
            is_upstream = bool(jaxlib and jaxlib.wheel(python, platform))
        return Row(
            artifact=project.artifact,
            jax=jax,
            rocm=toolkit if project.gpu == "rocm" else "",
            cuda=toolkit if project.gpu == "cuda" else "",
            python=python,
            platform=platform,
            wheel=wheel_name(project.kind, project.gpu, toolkit),
            build_system="bazel" if tree else "wheel",
            tree=tree,
            jaxlib="upstream" if is_upstream else "built",
        )

    def rows(self, project: Project) -> Iterator[Row]:
        """Yield its rows: the newest release first, and within one the oldest Python first."""
        published: dict[str, list[Release]] = {t.version: [] for t in self._table.trees(project)}
        for release in self._table.select(project.kind, project.gpu):
            published.setdefault(versions.base(release.version), []).append(release)
        for jax in sorted(published, key=versions.numbers, reverse=True):
            own = published[jax]
            for toolkit in self._toolkits_for(project.gpu, own):
                trees = self._trees(project, jax, toolkit, own)
                for slot in sorted(trees, key=_oldest_first):
                    yield self._row(project, jax, toolkit, slot, trees[slot])

    def transformer_engine_rows(self) -> Iterator[Row]:
        """Yield rows for the named ROCm releases that each goes with, or else for its first."""
        named, platform = self._toolkits["rocm"], "linux-x86_64"
        for release in transformer_engine.RELEASES:
            core, jaxlib = release.published, self._table.get("jaxlib", release.jax)
            of_jaxlib = jaxlib.pythons(platform) if jaxlib else []
            pythons = [core.python] if core else of_jaxlib
            paired = [rocm for rocm in named if versions.series(rocm) in release.rocm]
            for rocm, python in itertools.product(paired if named else release.rocm[:1], pythons):
                judge = Judge(self._table, Site(python, platform, Toolkit("rocm", rocm)))
                # AMD has tried no free-threaded Python.
                if python.endswith("t") or not judge.verdict(release.jax).releases:
                    continue
                yield Row(
                    artifact=transformer_engine.PROJECT.artifact,
                    jax=release.jax,
                    rocm=rocm,
                    cuda="",
                    python=python,
                    platform=platform,
                    wheel=transformer_engine.core_name(rocm) if core else transformer_engine.WHOLE,
                    build_system="wheel" if core else "cmake",
                    tree="" if core else "ROCm/TransformerEngine",
                    jaxlib="upstream",
                )
