"""The releases of JAX that suit what Spack is to build. It would take minutes to refuse them."""

from __future__ import annotations

from collections.abc import Iterator

from spack_repo.jax_rocm.common import JaxSetupError, versions
from spack_repo.jax_rocm.common.gpus import bare_target
from spack_repo.jax_rocm.common.projects import GPU_KINDS, Project
from spack_repo.jax_rocm.common.ranges import range_text, within
from spack_repo.jax_rocm.rules import transformer_engine
from spack_repo.jax_rocm.rules.libraries import JAX_OF_MPI4JAX
from spack_repo.jax_rocm.rules.limit import Kind
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.rules.source_trees import tree_faults
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.toolkit.components import ROCM_FOR_A_PLUGIN

from ..resolve.plan import takes_a_net_plugin
from ..resolve.spec import JAX
from .site import Bound
from .wanted import MODULE, TRANSFORMER_ENGINE, Wanted

_MOST_REASONS = 6


def is_source_build(wanted: Wanted) -> bool:
    return wanted.has("build_system=bazel|xla=.*|local_version=.*")


def _of_source_build(wanted: Wanted, site: Site) -> Bound:
    if not site.gpus:
        cure = "name them, as in py-jax+rocm amdgpu_target=gfx90a,gfx942"
        raise JaxSetupError("a source build must name its GPUs", cure)
    packages = [JAX, "py-jaxlib", *(Project(kind, "rocm").package for kind in GPU_KINDS)]
    ranges = [wanted.request.versions.get(package, ":") for package in packages]
    ignored = [Kind.PINNED_XLA] if wanted.has("xla=(?!pinned).*") else []
    faults = {
        tree.version: [x for x in tree_faults(tree, "rocm", site) if x.kind not in ignored]
        for tree in reversed(load_table().trees(Project("plugin", "rocm")))
        if all(within(tree.version, each) for each in ranges)
    }
    fitting = [version for version in faults if not faults[version]]
    if not fitting:
        raise JaxSetupError(
            f"{wanted.request.text} cannot be built for {site.rocm} and Python {site.python}",
            *[f"{version}: {found[0]}" for version, found in faults.items()][:_MOST_REASONS],
            "docs/reference/releases.md lists what can be built from source",
        )
    return Bound(JAX, ",".join(f"={each}" for each in fitting), "the source build")


def _pairing_fault(release: transformer_engine.Pairing, site: Site) -> str:
    if not site.rocm or not within(site.rocm.version, ",".join(release.rocm)):
        return f"goes with ROCm {' or '.join(release.rocm)} only"
    if release.published and site.python != release.published.python:
        return f"is for Python {release.published.python} only"
    if release.published and site.glibc:
        is_too_old = versions.numbers(site.glibc) < versions.numbers(release.published.glibc)
        return f"needs glibc {release.published.glibc} or newer" if is_too_old else ""
    return ""


def _of_transformer_engine(wanted: Wanted, site: Site) -> Bound:
    for gpu in set(map(bare_target, site.gpus)).difference(transformer_engine.GPUS):
        cure = f"ask for {' or '.join(transformer_engine.GPUS)}, or do without it"
        raise JaxSetupError(f"TransformerEngine has no kernels for {gpu}", cure)
    ranges, _ = wanted.rest[TRANSFORMER_ENGINE]
    releases = [each for each in transformer_engine.RELEASES if within(each.version, ranges)]
    fitting = [each.jax for each in releases if not _pairing_fault(each, site)]
    if not fitting:
        raise JaxSetupError(
            f"no TransformerEngine fits {site.rocm or 'the CPU'} and Python {site.python}",
            *(f"{each.version} {_pairing_fault(each, site)}" for each in releases),
            "use another --rocm or --python; see docs/guides/transformer-engine.md",
        )
    return Bound(JAX, ",".join(fitting), "TransformerEngine")


def bounds(wanted: Wanted, site: Site) -> Iterator[Bound]:
    """Yield what each part asks of JAX, or refuse one that no JAX would help."""
    if MODULE in wanted.rest and not takes_a_net_plugin(site.rocm):
        fault = f"+libfabric needs ROCm {range_text(ROCM_FOR_A_PLUGIN)}"
        raise JaxSetupError(fault, "name one with --rocm, or leave +libfabric out")
    if site.rocm and is_source_build(wanted):
        yield _of_source_build(wanted, site)
    if "py-mpi4jax" in wanted.rest:
        yield Bound(JAX, JAX_OF_MPI4JAX, "mpi4jax")
    if TRANSFORMER_ENGINE in wanted.rest:
        yield _of_transformer_engine(wanted, site)
