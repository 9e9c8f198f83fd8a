"""For each JAX release, the wheels that suit a site, or the reason why none do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.common.lists import grouped
from spack_repo.jax_rocm.common.projects import Project
from spack_repo.jax_rocm.rules.needs import jaxlib_range
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.rules.source_trees import tree_faults
from spack_repo.jax_rocm.rules.toolkits import major_limit
from spack_repo.jax_rocm.rules.wheels import wheel_faults
from spack_repo.jax_rocm.table.entries import Release
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.toolkit.model import Toolkit

from .site import surveyed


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
    tree = table.tree(Project("plugin", "rocm"), version)
    site = Site(python, "linux-x86_64", Toolkit("rocm", rocm))
    return bool(tree and not tree_faults(tree, "rocm", site))


class Judge:
    """`allows` can rule out single releases, as a spec's version constraints do."""

    def __init__(
        self, table: Table, site: Site, allows: Callable[[Release], bool] = lambda release: True
    ) -> None:
        self._table, self._site, self._allows = table, surveyed(site, table), allows
        self._jaxes = self._newest_first(filter(allows, table.select("jax")))
        self._plugins = self._newest_first(table.select("plugin", "rocm"))
        self._jaxlibs = list(filter(allows, reversed(table.select("jaxlib"))))

    @staticmethod
    def _newest_first(releases: Iterable[Release]) -> dict[str, list[Release]]:
        """Group them by JAX release, which may have post releases and a site's own builds."""
        return grouped((versions.base(each.version), each) for each in reversed(list(releases)))

    def _reason(self, releases: Sequence[Release]) -> str:
        faults = wheel_faults(self._table, releases, self._site)
        return str(faults[0]) if faults else ""

    def _first_fit(self, version: str, options: Sequence[Sequence[Release]]) -> Verdict:
        """The first option with no fault, or else the first option's first fault."""
        fit = next((option for option in options if not self._reason(option)), ())
        return Verdict(version, fit, "" if fit else self._reason(options[0]))

    def _jaxlib_for(self, jax: Release) -> Release | None:
        """The newest that fits. Failing that, the newest, whose fault is then the reason."""
        oldest, newest = jaxlib_range(jax)
        if self._site.rocm:  # AMD tests each plugin with the jax of the same release only
            oldest = max(oldest, newest)
        accepted = [r for r in self._jaxlibs if oldest <= versions.numbers(r.version) <= newest]
        fitting = (each for each in accepted if not self._reason([each]))
        return next(fitting, accepted[0] if accepted else None)

    def _cpu(self, version: str) -> Verdict:
        pairs = ((jax, self._jaxlib_for(jax)) for jax in self._jaxes.get(version, []))
        options = [[jax, jaxlib] for jax, jaxlib in pairs if jaxlib]
        if not options:
            return Verdict(version, reason=f"no jaxlib wheel goes with jax {version}")
        return self._first_fit(version, options)

    def _gpu(self, version: str, rocm: Toolkit) -> Verdict:
        plugins = self._plugins.get(version, [])
        major = versions.numbers(rocm.version)[0]
        found = ((p, self._table.pjrt_of(p)) for p in plugins if p.project.major == major)
        pairs = [(plugin, pjrt) for plugin, pjrt in found if pjrt]
        allowed = [pair for pair in pairs if all(map(self._allows, pair))]
        if allowed:
            return self._first_fit(version, allowed)
        if pairs:
            plugin, _ = pairs[0]
            return Verdict(version, reason=f"jax {version} goes only with {plugin}")
        reason = str(major_limit(plugins, "it")) if plugins else "it has no ROCm wheel"
        if builds_on(self._table, version, rocm.version, self._site.python):
            reason += "; it builds from source"
        return Verdict(version, reason=reason, is_near=False)

    def verdict(self, version: str) -> Verdict:
        gpu = self._gpu(version, self._site.rocm) if self._site.rocm else Verdict(version)
        if gpu.reason:
            return gpu
        cpu = self._cpu(version)
        return cpu if cpu.reason else Verdict(version, [*cpu.releases, *gpu.releases])

    def verdicts(self) -> list[Verdict]:
        """Judge every release of jax that is allowed, newest first."""
        return [self.verdict(v) for v in sorted(self._jaxes, key=versions.numbers, reverse=True)]
