"""Spells and reads the names of wheels. Nothing else in the code does."""

import re
from typing import Optional, Tuple

from .errors import JaxSetupError
from .projects import GPU_KINDS, TITLES, normalize, parse_name
from .ranges import within
from .versions import numbers

_OLDEST_MAJOR = {"rocm": 6, "cuda": 11}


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


def split_file_name(file_name: str) -> Tuple[str, str]:
    """Read the distribution's name and version off a wheel or a source archive."""
    name, _, rest = re.sub(r"\.tar\.gz$", "", file_name).partition("-")
    return normalize(name), rest.partition("-")[0]
