"""What a distribution's name says: which part of JAX it is, and for which GPUs."""

import re
from typing import NamedTuple, Optional

CPU_KINDS = ("jax", "jaxlib")
GPU_KINDS = ("plugin", "pjrt")
KINDS = (*CPU_KINDS, *GPU_KINDS)
TITLES = {"rocm": "ROCm", "cuda": "CUDA"}
_GPU_WHEEL = re.compile(r"jax_(rocm|cuda)([0-9]+)_(plugin|pjrt)")


class Project(NamedTuple):
    """What a wheel's name says. `gpu` is `rocm`, `cuda` or, with `major` 0, empty."""

    kind: str
    gpu: str = ""
    major: int = 0

    @property
    def artifact(self) -> str:
        """The name that upstream's `build.py --wheels` takes."""
        return f"jax-{self.gpu}-{self.kind}" if self.gpu else self.kind

    @property
    def package(self) -> str:
        """The Spack package."""
        return f"py-{self.artifact}"


def normalize(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def parse_name(name: str) -> Optional[Project]:
    """What a distribution is, or None if it is no part of JAX."""
    name = normalize(name)
    match = _GPU_WHEEL.fullmatch(name)
    if not match:
        return Project(name) if name in CPU_KINDS else None
    gpu, number, kind = match.groups()
    return Project(kind, gpu, 6 if (gpu, number) == ("rocm", "60") else int(number))


def canonical(name: str) -> str:
    """Spell a name as the package index and Spack do: `ml-dtypes` for `ML_Dtypes`."""
    return normalize(name).replace("_", "-")


def project_of(name: str) -> Project:
    """What a wheel's name says. One that is no part of JAX is a kind of its own, as `flax` is."""
    return parse_name(name) or Project(canonical(name))


def is_library(project: Project) -> bool:
    """Whether it is no part of JAX."""
    return not project.gpu and not parse_name(project.kind)


#: The package whose version is the toolkit's.
TOOLKIT_PACKAGES = {"rocm": "hip", "cuda": "cuda"}
