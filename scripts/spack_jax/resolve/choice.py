"""Selects the newest release that the request allows and the site fits, or says why none does."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spack_repo.jax_rocm.common import JaxSetupError
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.table.entries import Release
from spack_repo.jax_rocm.table.loading import load_table

from .libraries import Stack, Unfit
from .spec import JAX, Request
from .verdicts import Judge, Verdict

_MOST_REASONS = 10


class Selection(NamedTuple):
    releases: Sequence[Release]
    passed_over: Sequence[Verdict]


def _verdicts(request: Request, site: Site) -> Iterator[Verdict]:
    """Judge each JAX together with the libraries, newest first."""
    for verdict in Judge(load_table(), site, request.allows).verdicts():
        if not verdict.releases or not request.libraries:
            yield verdict
            continue
        stack = Stack(load_table(), site, verdict.version, request.allows)
        try:
            yield Verdict(verdict.version, [*verdict.releases, *stack.choose(request.libraries)])
        except Unfit as error:
            yield Verdict(verdict.version, reason=str(error))


def _refusal(request: Request, site: Site, verdicts: list[Verdict]) -> JaxSetupError:
    if request.only:
        return JaxSetupError(
            f"the bundle's {', '.join(request.only)} will not do for {request.text} here",
            *(verdict.reason for verdict in verdicts),
            f"make a bundle for {site.rocm or 'the CPU'} and that spec",
        )
    if not verdicts:
        return JaxSetupError(
            f"there is no {JAX}@{request.versions.get(JAX, '')} in the release table",
            "`spack-jax versions` lists what there is",
        )
    fitting = {
        v.version for v in Judge(load_table(), site, request.allows).verdicts() if v.releases
    }
    if fitting:
        reasons = [f"JAX {v.version}: {v.reason}" for v in verdicts if v.version in fitting]
        return JaxSetupError(
            f"no JAX that fits here goes with the libraries of {request.text}",
            *reasons[:_MOST_REASONS],
            f"name other versions, of {JAX} too; `spack-jax versions` lists what goes together",
        )
    near = [verdict for verdict in verdicts if verdict.is_near] or verdicts
    other = next((v for v in Judge(load_table(), site).verdicts() if v.releases), None)
    if other:
        cure = f"use {JAX}@{other.version} here, or another --rocm or --python"
    else:
        cure = (
            "use another --rocm or --python, or a source build: see docs/guides/source-builds.md"
        )
    return JaxSetupError(
        f"{request.text} has no wheels for {site.rocm or 'the CPU'} and Python {site.python}",
        *(f"{verdict.version}: {verdict.reason}" for verdict in near[:_MOST_REASONS]),
        cure,
    )


def select(request: Request, site: Site) -> Selection:
    passed_over: list[Verdict] = []
    for verdict in _verdicts(request, site):
        if verdict.releases:
            return Selection(verdict.releases, passed_over)
        passed_over.append(verdict)
    raise _refusal(request, site, passed_over)
