"""Chooses the releases of some libraries, and of those below them, that go with one JAX."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence

from spack_repo.jax_rocm.common.lists import grouped
from spack_repo.jax_rocm.common.ranges import specifier_range, within
from spack_repo.jax_rocm.common.requirements import without_extras
from spack_repo.jax_rocm.rules.libraries import has_trial, needs_of, stated_fault, trial_fault
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.rules.wheels import wheel_faults
from spack_repo.jax_rocm.table.entries import Release, Requirement
from spack_repo.jax_rocm.table.model import Table


class Unfit(Exception):
    """Its text says which library does not fit, and why."""


def _meets(release: Release, need: Requirement) -> bool:
    return within(release.version, specifier_range(need.specifier))


class Stack:
    """`allows` can rule out single releases. The release `on_trial` need not have passed."""

    def __init__(
        self,
        table: Table,
        site: Site,
        jax: str,
        allows: Callable[[Release], bool] = lambda release: True,
        on_trial: Release | None = None,
    ) -> None:
        self._table, self._jax, self._allows, self._on_trial = table, jax, allows, on_trial
        self._site = Site(site.python, site.platform, glibc=site.glibc)
        self._releases = table.libraries()
        self.fault = functools.cache(self._fault)
        self._asked_about: set[Release] = set()

    def _needs(self, releases: Iterable[Release]) -> list[Requirement]:
        """List the requirements that the table can meet. pip or Spack sees to the others."""
        needs = needs_of(releases, self._site.python)
        return [need for need in needs if without_extras(need.name) in self._releases]

    def _fault(self, release: Release) -> str:
        """Why a release will not do, whatever else is chosen."""
        if release in self._asked_about:  # it needs itself, by way of others
            return ""
        self._asked_about.add(release)
        if limits := wheel_faults(self._table, [release], self._site):
            return limits[0].fault
        cause = stated_fault(release, self._jax)
        if not cause and release is not self._on_trial:
            cause = trial_fault(self._table, release, self._jax)
        if cause:
            return f"{release} {cause}"
        try:
            for need in self._needs([release]):
                self._newest(without_extras(need.name), [need])
        except Unfit as error:
            return f"for {release}, {error}"
        return ""

    def _newest(self, name: str, needs: Sequence[Requirement]) -> Release:
        allowed = filter(self._allows, reversed(self._releases[name]))
        wanted = [release for release in allowed if all(_meets(release, n) for n in needs)]
        if not wanted:
            bounds = ",".join(need.specifier for need in needs if need.specifier)
            raise Unfit(f"no {name}{bounds} is on offer")
        for release in wanted:
            if not self.fault(release):
                return release
        # One that has failed says more than one that asks for a newer JAX.
        near = (each for each in wanted if not stated_fault(each, self._jax))
        raise Unfit(self.fault(next(near, wanted[-1])))

    def choose(self, names: Iterable[str]) -> list[Release]:
        """The newest of each, and of all that those need. It raises Unfit."""
        needs = [Requirement(name, "") for name in names]
        while True:
            by_name = grouped((without_extras(need.name), need) for need in needs)
            chosen = [self._newest(name, by_name[name]) for name in sorted(by_name)]
            more = [need for need in self._needs(chosen) if need not in needs]
            if not more:
                return chosen
            needs += more

    def fitting(self) -> dict[str, list[Release]]:
        """List the releases that will do, oldest first, for each library that has a trial."""
        return {
            name: [release for release in releases if not self.fault(release)]
            for name, releases in self._releases.items()
            if has_trial(name)
        }
