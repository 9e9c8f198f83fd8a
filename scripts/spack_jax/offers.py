"""Which wheels suit a machine, from the table alone. The recipes refuse the same ones."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from spack_repo.jax_rocm import components, fit, layout, versions
from spack_repo.jax_rocm.layout import Toolkit
from spack_repo.jax_rocm.naming import Project
from spack_repo.jax_rocm.table import ANY, Release, Table

from . import externals
from .text import range_text


@dataclass(frozen=True)
class Site:
    python: str
    platform: str
    #: With no roots, only its version is judged. None asks for the CPU.
    rocm: Toolkit | None = None
    gpus: Sequence[str] = ()
    older_rocm: bool = False


@dataclass(frozen=True)
class Verdict:
    """One JAX release: the wheels that it would take, or why there are none."""

    version: str
    releases: Sequence[Release] = ()
    reason: str = ""
    #: False where it has no wheel for this ROCm major at all, which says little of what to change.
    is_near: bool = True


def builds_on(table: Table, version: str, rocm: str, python: str) -> bool:
    """Whether the release's ROCm plugin can be built from source there."""
    trees = (tree for tree in table.trees(Project("plugin", "rocm")) if tree.version == version)
    return any(python in tree.pythons and fit._tree_builds(tree, "rocm", rocm) for tree in trees)


def _python_faults(release: Release, site: Site) -> Iterator[str]:
    pythons = release.pythons(site.platform)
    if not pythons:
        yield f"{release} has no wheel" + f" for {site.platform}" * bool(release.wheels)
    elif ANY not in pythons and site.python not in pythons:
        yield f"{release} is for Python {versions.python_list(pythons)}"
    elif not versions.within(site.python, release.range_of("python")):
        yield f"{release} needs Python {range_text(release.range_of('python'))}"


def _library_faults(release: Release, rocm: Toolkit) -> Iterator[str]:
    folders = rocm.folders
    for soname in release.links + release.opens:
        where = folders if components.rocm_owner(soname) else folders + externals.system_folders()
        if not layout.find_library(soname, where):
            yield f"{release} needs {components.describe(soname)}, which is missing"
    needs_linker = release.project.kind == "pjrt" and fit.uses_external_linker(release.version)
    if needs_linker and not externals.llvm_of(rocm):
        yield f"{release} runs ROCm's ld.lld (Spack package llvm-amdgpu), which is missing"


def _rocm_faults(table: Table, pair: Sequence[Release], site: Site) -> Iterator[str]:
    assert site.rocm
    limits = [limit for release in pair for limit in fit.rocm_limits(table, release)]
    for limit in sorted(limits, key=lambda limit: limit.soft):
        if versions.within(site.rocm.version, limit.rocm) and not (limit.soft and site.older_rocm):
            yield limit.reason
    for release in pair:
        yield from _python_faults(release, site)
        for gpu in site.gpus:
            floor = fit.GPU_FLOORS.get(gpu, "0")
            if not versions.within(site.rocm.version, f"{floor}:"):
                yield f"{gpu} needs ROCm {floor} or newer"
            yield from filter(None, [fit.missing_target(str(release), release.targets, gpu)])
    for release in pair if site.rocm.roots else ():
        yield from _library_faults(release, site.rocm)


def _first_fit(
    version: str, options: Sequence[Sequence[Release]], faults: Callable[..., Iterator[str]]
) -> Verdict:
    """The first option with no fault, or else the first option's first fault."""
    reasons = []
    for option in options:
        reasons.append(next(faults(option), ""))
        if not reasons[-1]:
            return Verdict(version, option)
    return Verdict(version, reason=reasons[0])


class Judge:
    """`allows` can rule out single releases, as a spec's version constraints do."""

    def __init__(
        self, table: Table, site: Site, allows: Callable[[Release], bool] = lambda release: True
    ) -> None:
        self._table, self._site, self._allows = table, site, allows
        self._newest_first: dict[tuple[str, str], list[Release]] = defaultdict(list)
        for release in reversed(table.releases):
            if release.project.gpu != "cuda":
                key = release.project.kind, versions.base(release.version)
                self._newest_first[key].append(release)
        self._jaxlibs = [
            release for release in reversed(table.select("jaxlib")) if allows(release)
        ]

    def _cpu_faults(self, releases: Sequence[Release]) -> Iterator[str]:
        return (fault for release in releases for fault in _python_faults(release, self._site))

    def _cpu(self, version: str) -> Verdict:
        jaxes = list(filter(self._allows, self._newest_first["jax", version]))
        jaxlibs = self._jaxlibs
        if self._site.rocm:
            jaxlibs = list(filter(self._allows, self._newest_first["jaxlib", version]))
        options = [
            [j, lib] for j in jaxes for lib in jaxlibs if fit.accepts_jaxlib(j, lib.version)
        ]
        if not options:
            return Verdict(version, reason=f"no jaxlib wheel goes with jax {version}")
        return _first_fit(version, options, self._cpu_faults)

    def _gpu(self, version: str, rocm: Toolkit) -> Verdict:
        major = versions.numbers(rocm.version)[0]
        plugins = self._newest_first["plugin", version]
        pairs = [
            [plugin, pjrt]
            for plugin in plugins
            for pjrt in [self._table.pjrt_of(plugin)]
            if pjrt and plugin.project.major == major
        ]
        allowed = [pair for pair in pairs if all(map(self._allows, pair))]
        if allowed:
            return _first_fit(version, allowed, lambda p: _rocm_faults(self._table, p, self._site))
        majors = " and ".join(map(str, sorted({plugin.project.major for plugin in plugins})))
        if pairs:
            return Verdict(version, reason=f"jax {version} goes only with {pairs[0][0]}")
        reason = f"its wheels are for ROCm {majors} only" if plugins else "it has no ROCm wheel"
        if builds_on(self._table, version, rocm.version, self._site.python):
            reason += "; it builds from source"
        return Verdict(version, reason=reason, is_near=False)

    def verdict(self, version: str) -> Verdict:
        gpu = self._gpu(version, self._site.rocm) if self._site.rocm else Verdict(version)
        cpu = gpu if gpu.reason else self._cpu(version)
        return cpu if cpu.reason else Verdict(version, [*cpu.releases, *gpu.releases])

    def verdicts(self) -> list[Verdict]:
        """On every release of jax that is allowed, newest first."""
        wanted = {versions.base(r.version) for r in self._table.select("jax") if self._allows(r)}
        return [self.verdict(v) for v in sorted(wanted, key=versions.numbers, reverse=True)]
