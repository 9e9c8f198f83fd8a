"""The rows of the CI matrix for TransformerEngine."""

from collections.abc import Iterator, Sequence

from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.rules import transformer_engine
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.toolkit.model import Toolkit

from ..resolve.verdicts import Judge
from .matrix import Row

_PLATFORM = "linux-x86_64"


def _pythons(table: Table, release: transformer_engine.Pairing, rocm: str) -> Iterator[str]:
    """Yield the Pythons that its JAX has wheels for. AMD has tried no free-threaded one."""
    jaxlib = table.get("jaxlib", release.jax)
    pythons = jaxlib.pythons(_PLATFORM) if jaxlib else []
    for python in [release.published.python] if release.published else pythons:
        judge = Judge(table, Site(python, _PLATFORM, Toolkit("rocm", rocm)))
        if not python.endswith("t") and judge.verdict(release.jax).releases:
            yield python


def rows(table: Table, rocms: Sequence[str]) -> Iterator[Row]:
    """Yield rows for those of `rocms` that a release goes with, or else for its first ROCm."""
    for release in transformer_engine.RELEASES:
        paired = [rocm for rocm in rocms if versions.series(rocm) in release.rocm]
        for rocm in paired if rocms else release.rocm[:1]:
            for python in _pythons(table, release, rocm):
                yield Row(
                    artifact=transformer_engine.PROJECT.artifact,
                    jax=release.jax,
                    rocm=rocm,
                    cuda="",
                    python=python,
                    platform=_PLATFORM,
                    wheel=transformer_engine.core_name(rocm)
                    if release.published
                    else transformer_engine.WHOLE,
                    build_system="wheel" if release.published else "cmake",
                    tree="" if release.published else "ROCm/TransformerEngine",
                    jaxlib="upstream",
                )
