"""TransformerEngine's releases, as its recipe's directives take them."""

from typing import Any, Dict, Iterator, List

from ..common.gpus import bare_target
from ..common.ranges import before, outside
from ..rules.transformer_engine import GPUS, RELEASES, Pairing
from .options import AMDGPU_TARGETS
from .refusals import Refusal

PUBLISHED = [release for release in RELEASES if release.published]

FROM_SOURCE = "@" + ",".join(f"={release.version}" for release in RELEASES if release.commit)

#: It takes every GPU, so that a refusal can give the reason.
AMDGPU_TARGET: Dict[str, Any] = {
    "default": ",".join(GPUS),
    "values": AMDGPU_TARGETS,
    "multi": True,
    "sticky": True,
    "description": "AMD GPUs to build for, or that JAX must have code for",
}


def source_of(release: Pairing) -> Dict[str, Any]:
    """Give `version()` its arguments. With AMD's core, the source is the extension's alone."""
    if release.commit:
        # Some are for CUDA, but for a chosen few Spack does not fetch their own submodules.
        return {"commit": release.commit, "submodules": True}
    url, sha256 = release.files()["extension"]
    return {"url": url, "sha256": sha256, "preferred": True}


def core_of(release: Pairing) -> Dict[str, Any]:
    """Give `resource()` the arguments that fetch AMD's core."""
    url, sha256 = release.files()["core"]
    return {"url": url, "sha256": sha256, "expand": False, "when": f"@={release.version}"}


def _of_release(release: Pairing) -> Iterator[Refusal]:
    when, name = f"@={release.version}", f"TransformerEngine {release.version}"
    pairing = f"{name} goes with JAX {release.jax} on ROCm {' or '.join(release.rocm)} only"
    yield Refusal(f"^py-jax@{outside([release.jax])}", when, pairing)
    yield Refusal(f"^hip@{outside(list(release.rocm))}", when, pairing)
    if release.published:
        python, glibc = release.published.python, release.published.glibc
        cause = f"AMD's core of {name} is for Python {python} only"
        yield Refusal(f"^python@{outside([python])}", when, cause)
        cause = f"AMD's core of {name} needs glibc {glibc} or newer; a source build does not"
        yield Refusal(f"^glibc@:{before(glibc)}", when, cause)


def refusals() -> List[Refusal]:
    only = f"TransformerEngine has kernels for {' and '.join(GPUS)} only (MI300 and MI350)"
    others = (gpu for gpu in AMDGPU_TARGETS if bare_target(gpu) not in GPUS)
    found = [Refusal(f"amdgpu_target={gpu}", None, f"{only}, not for {gpu}") for gpu in others]
    return found + [refusal for release in RELEASES for refusal in _of_release(release)]
