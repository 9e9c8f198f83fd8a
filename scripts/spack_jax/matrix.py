"""Every artifact that the table can give, for a CI system to build or to smoke-install."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from spack_repo.jax_rocm import fit, naming, versions
from spack_repo.jax_rocm.naming import Project
from spack_repo.jax_rocm.table import ANY, PLATFORMS, Release, Source, Table

PROJECTS = [Project(kind) for kind in naming.KINDS[:2]]
PROJECTS += [Project(kind, gpu) for gpu in naming.TITLES for kind in naming.GPU_KINDS]

_BUILD_PLATFORMS = {"rocm": PLATFORMS[:1], "cuda": PLATFORMS[:2], "": PLATFORMS[:4]}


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


def _oldest_first(slot: tuple[str, str]) -> tuple[object, ...]:
    return PLATFORMS.index(slot[1]), versions.numbers(slot[0]), slot[0]


class Matrix:
    """`toolkits` names the ROCm and CUDA releases to cover, in place of the table's own."""

    def __init__(self, table: Table, toolkits: dict[str, Sequence[str]]) -> None:
        self._table, self._toolkits = table, toolkits

    def _default_toolkits(self, gpu: str, own: list[Release]) -> list[str]:
        """For each major: what this release was built on, or else the newest wheel was."""
        by_major = {}
        for release in [*self._table.select("pjrt", gpu), *own]:
            major = release.project.major
            pjrt = self._table.pjrt_of(release) or release
            by_major[major] = fit.built_on(self._table, pjrt) if gpu == "rocm" else str(major)
        return [by_major[major] for major in sorted(by_major)]

    def _suits(self, release: Release, toolkit: str) -> bool:
        if release.project.major != versions.numbers(toolkit or "0")[0]:
            return False
        pair = filter(None, [release, self._table.pjrt_of(release)])
        limits = [
            x for r in pair if r.project.gpu == "rocm" for x in fit.rocm_limits(self._table, r)
        ]
        return not any(versions.within(toolkit, limit.rocm) for limit in limits)

    def _slots(
        self, project: Project, toolkit: str, tree: Source | None, own: list[Release]
    ) -> dict[tuple[str, str], str]:
        """The tree, or none, for each Python and platform."""
        slots = {}
        for release in (release for release in own if self._suits(release, toolkit)):
            jaxlib = self._table.get("jaxlib", versions.base(release.version))
            for python, platform in release.wheels:
                # A wheel for any Python is tried with those that its jaxlib is for.
                usable = jaxlib.wheels if jaxlib and python == ANY else [(python, platform)]
                slots.update({s: "" for s in usable if platform in (ANY, s[1]) and ANY not in s})
        if tree and fit._tree_builds(tree, project.gpu, toolkit):
            platforms = _BUILD_PLATFORMS[project.gpu]
            slots.update({(py, where): tree.repo for py in tree.pythons for where in platforms})
        return slots

    def rows(self, project: Project) -> Iterator[Row]:
        """Newest release first, and within one the oldest Python first."""
        trees = {tree.version: tree for tree in self._table.trees(project)}
        published: dict[str, list[Release]] = {}
        for release in self._table.select(project.kind, project.gpu):
            published.setdefault(versions.base(release.version), []).append(release)
        gpu = project.gpu
        for jax in sorted({*trees, *published}, key=versions.numbers, reverse=True):
            own, jaxlib = published.get(jax, []), self._table.get("jaxlib", jax)
            for toolkit in (
                (self._toolkits[gpu] or self._default_toolkits(gpu, own)) if gpu else [""]
            ):
                slots = self._slots(project, toolkit, trees.get(jax), own)
                for python, platform in sorted(slots, key=_oldest_first):
                    tree = slots[python, platform]
                    is_built = (
                        tree
                        if project.kind == "jaxlib"
                        else not (jaxlib and jaxlib.wheel(python, platform))
                    )
                    yield Row(
                        artifact=project.artifact,
                        jax=jax,
                        rocm=toolkit * (gpu == "rocm"),
                        cuda=toolkit * (gpu == "cuda"),
                        python=python,
                        platform=platform,
                        wheel=naming.wheel_name(project.kind, gpu, toolkit),
                        build_system="bazel" if tree else "wheel",
                        tree=tree,
                        jaxlib="built" if is_built else "upstream",
                    )
