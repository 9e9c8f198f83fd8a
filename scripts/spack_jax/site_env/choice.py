"""Chooses an environment's ROCm, Python and JAX, within the site's rules."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import sys
from collections.abc import Sequence
from typing import NamedTuple

from spack_repo.jax_rocm.common import JaxSetupError, progress
from spack_repo.jax_rocm.common.ranges import range_text, within
from spack_repo.jax_rocm.common.versions import numbers, series
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.table.entries import Release
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.toolkit.model import Toolkit

from ..host.interpreter import Interpreter
from ..resolve.choice import select
from ..resolve.rocm import rocm_for
from ..resolve.site import require_python, surveyed
from . import building
from .site import Bound, External, SiteSpack
from .wanted import Wanted

#: The value of --python that leaves Python and its packages to Spack.
SPACKS = "spack"


class Choice(NamedTuple):
    rocm: Toolkit | None
    #: None leaves it to Spack.
    python: Interpreter | None
    releases: Sequence[Release]

    @property
    def jax(self) -> Release:
        return next(release for release in self.releases if release.project.kind == "jax")


def _broken(bounds: Sequence[Bound], package: str, version: str) -> list[Bound]:
    of_package = (each for each in bounds if each.package == package)
    return [each for each in of_package if not within(version, each.ranges)]


def _require_allowed(site: SiteSpack, package: str, version: str, cure: str) -> None:
    for bound in _broken(site.bounds, package, version):
        if not bound.is_preference:
            raise JaxSetupError(f"{bound.reason} rules out {package} {version}", cure)


def _offered(site: SiteSpack, package: str, ranges: str) -> list[External]:
    """List the site's externals that are on this machine, those that break no rule first."""

    def faults(external: External) -> tuple[int, int]:
        broken = _broken(site.bounds, package, external.version)
        return sum(not each.is_preference for each in broken), len(broken)

    present = (each for each in site.externals_of(package) if os.path.isdir(each.prefix))
    return sorted((each for each in present if within(each.version, ranges)), key=faults)


def _rocm(wanted: Wanted, site: SiteSpack, given: str | None) -> Toolkit | None:
    """The one that is named comes first, then the site's externals, then /opt/rocm."""
    request = wanted.request
    if given is None and request.rocm is not False and not os.environ.get("ROCM_PATH"):
        offered = _offered(site, "hip", request.versions.get("hip", ":"))
        given = offered[0].prefix if offered else None
    rocm = rocm_for(request, given)
    if rocm:
        _require_allowed(site, "hip", rocm.version, "name another ROCm with --rocm")
    return rocm


def _releases(wanted: Wanted, bounds: list[Bound], machine: Site) -> Sequence[Release]:
    bounds = [*bounds, *building.bounds(wanted, machine)]
    if building.is_source_build(wanted):  # jax and jaxlib say what else is needed
        machine = machine._replace(rocm=None, gpus=())
    machine = surveyed(machine, load_table())

    def newest(some: list[Bound]) -> Sequence[Release]:
        pairs = [(bound.package, bound.ranges) for bound in some]
        return select(dataclasses.replace(wanted.request, bounds=pairs), machine).releases

    required = [bound for bound in bounds if not bound.is_preference]
    for some in (bounds, required):
        with contextlib.suppress(JaxSetupError):
            return newest(some)
    fitting = newest([])
    raise JaxSetupError(
        f"nothing that fits {machine.rocm or 'here'} and Python {machine.python} is allowed",
        *(
            f"{release} would fit, but {bound.reason} allows {range_text(bound.ranges)}"
            for release in fitting
            for bound in _broken(required, release.project.package, release.version)
        ),
        "change that, or use another --rocm or --python",
    )


def _machine(wanted: Wanted, rocm: Toolkit | None, python: Interpreter) -> Site:
    gpus, older_rocm = wanted.request.gpus, wanted.request.older_rocm
    return Site(python.tag, python.platform, rocm, gpus, older_rocm, glibc=python.glibc)


def _with_python(wanted: Wanted, site: SiteSpack, rocm: Toolkit | None, program: str) -> Choice:
    python = Interpreter.at(program)
    require_python(wanted.request, python)
    _require_allowed(site, "python", python.version, "name another Python with --python")
    return Choice(rocm, python, _releases(wanted, site.bounds, _machine(wanted, rocm, python)))


def _pythons_of_spack(wanted: Wanted, site: SiteSpack) -> list[str]:
    """List the Pythons that JAX has wheels for and that Spack may choose, newest first."""
    required = (each for each in site.bounds if not each.is_preference)
    rules = [each.ranges for each in required if each.package == "python"]
    rules.append(wanted.request.versions.get("python", ":"))
    if only := [each.version for each in site.externals_of("python") if each.is_only]:
        rules.append(",".join(only))

    def is_allowed(tag: str) -> bool:
        # A rule such as 3.12.4 allows the series that it begins with.
        plain = tag.rstrip("t")
        is_of_kind = (tag != plain) == bool(wanted.request.free_threaded)
        return is_of_kind and all(within(plain, each) or f"{plain}." in each for each in rules)

    tags = {tag for release in load_table().select("jaxlib") for tag, _ in release.wheels}
    return sorted(filter(is_allowed, tags), key=numbers, reverse=True)


def _with_spacks_python(wanted: Wanted, site: SiteSpack, rocm: Toolkit | None) -> Choice:
    """Take the newest JAX that fits on any of those."""
    machine, choices, errors = _machine(wanted, rocm, Interpreter.at()), [], []
    for tag in _pythons_of_spack(wanted, site):
        try:
            releases = _releases(wanted, site.bounds, machine._replace(python=tag))
            choices.append(Choice(rocm, None, releases))
        except JaxSetupError as error:
            errors.append(error)
    if choices:
        return max(choices, key=lambda choice: numbers(choice.jax.version))
    if errors:  # the oldest and the newest Python have few wheels, so their reasons say little
        raise errors[len(errors) // 2]
    cure = "name a Python with --python, or let Spack use a newer one"
    raise JaxSetupError("no JAX suits a Python that Spack may use", cure)


def _with_sites_python(wanted: Wanted, site: SiteSpack, rocm: Toolkit | None) -> Choice:
    """The site forbids building Python, so one of its externals is meant."""
    reasons = []
    for external in _offered(site, "python", wanted.request.versions.get("python", ":")):
        program = os.path.join(external.prefix, "bin", f"python{series(external.version)}")
        try:
            return _with_python(wanted, site, rocm, program)
        except JaxSetupError as error:
            reasons += [f"{external.text}: {error.fault}", *error.details[:-1]]
    absent = [f"{each.text} is not here, or not wanted" for each in site.externals_of("python")]
    raise JaxSetupError(
        "the site's rule packages:python:buildable: false allows only its own Python",
        *(reasons or absent),
        "name another with --python, which is then added to the site's",
    )


def choose(wanted: Wanted, site: SiteSpack, rocm_given: str | None, python: str | None) -> Choice:
    rocm = _rocm(wanted, site, rocm_given)
    if python is None and site.externals_of("py-numpy"):
        progress("note: the site has a NumPy of its own, so Python is left to Spack")
        python = SPACKS
    if python == SPACKS:
        return _with_spacks_python(wanted, site, rocm)
    if python is None and any(each.is_only for each in site.externals_of("python")):
        return _with_sites_python(wanted, site, rocm)
    return _with_python(wanted, site, rocm, python or sys.executable)
