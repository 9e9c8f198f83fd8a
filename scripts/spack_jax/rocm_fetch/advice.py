"""What a site's kernel driver allows: a warning about its ROCm, and the JAX of newer ones."""

from typing import NamedTuple

from spack_repo.jax_rocm.common import progress
from spack_repo.jax_rocm.common.gpus import bare_target
from spack_repo.jax_rocm.common.versions import numbers, series
from spack_repo.jax_rocm.rules.driver import Driver
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.toolkit.model import Toolkit

from ..resolve.verdicts import Judge
from . import archives


class Newer(NamedTuple):
    rocm: str
    #: The newest that it would bring.
    jax: str
    #: How to get that ROCm.
    how: str


def _newest_jax(site: Site) -> str:
    return next((v.version for v in Judge(load_table(), site).verdicts() if v.releases), "")


def _how(rocm: str, site: Site) -> str:
    if not archives.is_published(rocm):
        return "AMD's packages, or Spack"
    gpus = ",".join(bare_target(gpu) for gpu in site.gpus) or "GFX"
    return f"spack-jax rocm fetch {rocm}.0 --amdgpu-target {gpus} --to DIR"


def newer(driver: Driver, site: Site) -> list[Newer]:
    """The series that the driver supports, and that would bring a newer JAX. Oldest first."""
    have = series(site.rocm.version) if site.rocm else ""
    later = [rocm for rocm in driver.supported if numbers(rocm) > numbers(have)]
    today = _newest_jax(site) if site.rocm and later else ""
    elsewhere = Site(site.python, site.platform, None, site.gpus, glibc=site.glibc)
    brought = {r: _newest_jax(elsewhere._replace(rocm=Toolkit("rocm", f"{r}.0"))) for r in later}
    better = {rocm: jax for rocm, jax in brought.items() if numbers(jax) > numbers(today)}
    return [Newer(rocm, jax, _how(rocm, site)) for rocm, jax in better.items()]


def warn(driver: Driver, site: Site) -> None:
    if not driver.supported:
        progress(f"note: which ROCm {driver} supports is not on record")
    elif not driver.is_listed:
        progress(f"note: AMD's table lacks {driver}, so it is judged by the drivers nearest to it")
    if site.rocm and (fault := driver.fault(site.rocm.version)):
        progress(f"warning: {'; '.join(fault)}")


def tell(driver: Driver, site: Site) -> None:
    """Give the same advice as `versions` in a few lines, for `install`."""
    warn(driver, site)
    if found := newer(driver, site):
        progress(f"note: {driver} supports a newer ROCm, with a newer JAX:")
        for each in found:
            progress(f"  ROCm {each.rocm} brings JAX {each.jax}; to get it: {each.how}")
