"""Wheel names. Nothing else in the code spells one."""

import re
from typing import NamedTuple, Optional

from .errors import JaxSetupError
from .versions import numbers, within

CPU_KINDS = ("jax", "jaxlib")
GPU_KINDS = ("plugin", "pjrt")
KINDS = (*CPU_KINDS, *GPU_KINDS)
TITLES = {"rocm": "ROCm", "cuda": "CUDA"}

#: In each installed wheel's .dist-info: where the wheel came from and what it is bound to.
_RECEIPT = "spack-jax.json"

#: In a .dist-info that only shows installers a wheel which lies elsewhere: that place.
_SIGNPOST = "spack-jax-signpost.txt"

_OLDEST_MAJOR = {"rocm": 6, "cuda": 11}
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


def name_number(gpu: str, version: str) -> str:
    """The number in a wheel's name for a ROCm or CUDA version: its major, but 60 for ROCm 6."""
    if not re.fullmatch(r"[0-9]{1,4}(\.[0-9]+[0-9A-Za-z.+_-]*)?", version):
        raise JaxSetupError(
            f"{version!r} is not a {TITLES[gpu]} version", "give it as MAJOR.MINOR.PATCH"
        )
    major = numbers(version)[0]
    if major < _OLDEST_MAJOR[gpu]:
        raise JaxSetupError(
            f"JAX has no plugin for {TITLES[gpu]} {version}",
            f"use {TITLES[gpu]} {_OLDEST_MAJOR[gpu]} or newer",
        )
    return "60" if (gpu, major) == ("rocm", 6) else str(major)


def wheel_name(kind: str, gpu: str = "", version: str = "") -> str:
    """The wheel of this kind that goes with a ROCm or CUDA version."""
    return f"jax_{gpu}{name_number(gpu, version)}_{kind}" if kind in GPU_KINDS else kind


def pjrt_name(plugin: str) -> str:
    return plugin.replace("_plugin", "_pjrt")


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


def misnaming(name: str) -> Optional[str]:
    """How a build came to give a GPU wheel a name that fits no release, if it did."""
    project = parse_name(name)
    if not project or project.gpu != "rocm":
        return None
    if project.major < _OLDEST_MAJOR["rocm"]:
        return (
            f"its build cut --rocm_version to the first character, {project.major}; "
            "rebuild it with the whole major"
        )
    if normalize(name) != wheel_name(project.kind, "rocm", str(project.major)):
        return f"its build needed --rocm_version={name_number('rocm', str(project.major))}"
    return None


def plugin_alias(name: str, jax_version: str) -> Optional[str]:
    """A second name that a plugin needs, because its jaxlib and pjrt never try its own.

    They import their kernels from a fixed list of packages (jaxlib/plugin_support.py), and carry
    on without those kernels when none is found.
    """
    project = parse_name(name)
    if not project or (project.kind, project.gpu) != ("plugin", "rocm"):
        return None
    if within(jax_version, ":0.7.0"):
        tried = [6]
    elif within(jax_version, ":0.11.0"):
        tried = [7, 6]
    else:
        tried = [10, 7, 6]
    return None if project.major in tried else wheel_name("plugin", "rocm", str(tried[0]))
