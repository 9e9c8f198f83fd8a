"""What JAX's own wheels require, where their metadata does not simply say it."""

from __future__ import annotations

import contextlib
import re
import tarfile
from collections.abc import Iterable
from email.message import Message
from email.parser import HeaderParser
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.common.projects import normalize, parse_name
from spack_repo.jax_rocm.common.requirements import without_extras

from . import wheel_metadata
from .origin import as_wheel

#: NVIDIA's wheels that stand for a Spack package.
_NVIDIA = {"nvidia-cuda-runtime": "cuda", "nvidia-cudnn": "cudnn", "nvidia-nccl": "nccl"}


def python_packages(metadata: Message) -> list[list[str]]:
    """Python itself, and all that is needed besides JAX's other wheels."""
    entries = wheel_metadata.requires(metadata)
    return [[name, *rest] for name, *rest in entries if not parse_name(without_extras(name))]


def specifier_for(metadata: Message, name: str) -> SpecifierSet | None:
    named = (r for r in wheel_metadata.declared(metadata) if normalize(r.name) == normalize(name))
    return next((r.specifier for r in named if wheel_metadata.pythons(r)), None)


def cuda_packages(metadata: Message, extras: Iterable[str]) -> list[list[str]]:
    """The CUDA, cuDNN and NCCL of the first extra that lists NVIDIA's wheels."""
    for extra in extras:
        rows = []
        for requirement in wheel_metadata.declared(metadata):
            package = _NVIDIA.get(re.sub(r"-cu\d+$", "", canonicalize_name(requirement.name)))
            if package and wheel_metadata.pythons(requirement, extra):
                bounds = wheel_metadata.bounds(requirement.specifier)
                if package == "cuda":  # the runtime's third number is not the toolkit's
                    bounds = re.sub(r"(\d+\.\d+)[.\d]*", r"\1", bounds)
                rows.append([package, bounds])
        if rows:
            return sorted(rows)
    return []


def _read_sdist(path: Path) -> tuple[Message, str]:
    wanted = ("PKG-INFO", "jax.egg-info/requires.txt", "jax/version.py")
    texts = dict.fromkeys(wanted, "")
    with tarfile.open(path) as archive:
        for member in archive:
            name = member.name.partition("/")[2]
            if name in texts and (stream := archive.extractfile(member)):
                texts[name] = stream.read(1 << 20).decode()
    metadata = HeaderParser().parsestr(texts["PKG-INFO"])
    if "Requires-Dist" not in metadata:
        # Old setuptools wrote sections, headed [extra] or [:marker].
        section = ""
        for line in filter(None, texts["jax.egg-info/requires.txt"].splitlines()):
            if line.startswith("["):
                section = line.strip("[]")
            elif not section or section.startswith(":"):
                metadata["Requires-Dist"] = line + section.replace(":", ";", 1)
    return metadata, texts["jax/version.py"]


def version_module(path: Path) -> str:
    """Read jax/version.py in a wheel. A site's own may have none."""
    with as_wheel(path).open() as archive, contextlib.suppress(KeyError):
        return archive.open("jax/version.py").read(1 << 20).decode()
    return ""


def of_jax(path: Path, version: str) -> list[list[str]]:
    """Only jax/version.py has always given the oldest jaxlib that jax imports with."""
    if path.suffix == ".whl":
        metadata, source = as_wheel(path).metadata, version_module(path)
    else:
        metadata, source = _read_sdist(path)
    stated = re.search(r"""^_minimum_jaxlib_version = ["']([\d.]+)["']""", source, re.MULTILINE)
    newest = versions.base(version)
    jaxlib = ["jaxlib", f"<={newest},>={stated.group(1) if stated else newest}"]
    return sorted([*python_packages(metadata), jaxlib])
