"""The checks of TransformerEngine, where it is installed beside a JAX for ROCm."""

import dataclasses
import os
import sys
from collections.abc import Iterator, Sequence

from ..common import versions
from ..common.errors import Fault, JaxSetupError
from ..common.installed import Distribution, importable, lost_files
from ..install_wheels import loader
from ..rules import transformer_engine
from ..toolkit.discovery import DEFAULT_ROCM
from ..toolkit.version_files import stated_version
from . import binding
from .finding import FAILED, PASSED, WARNING, Finding, finding_of_error

_CHECK = "transformer"
_AGAIN = f"install it again, as {transformer_engine.PROJECT.package}"


def _part_faults(parts: Sequence[Distribution], major: int) -> Iterator[Fault]:
    names = [path.name for part in parts for path in part.libraries]
    listed = ", ".join(map(str, parts))
    for what, start in (
        ("core", transformer_engine.CORE_LIBRARY),
        ("JAX extension", f"{transformer_engine.WHOLE}_jax"),
    ):
        if not any(name.startswith(start) for name in names):
            yield f"TransformerEngine's {what} is not among {listed}", _AGAIN
    if len({part.version for part in parts}) > 1:
        yield f"TransformerEngine's parts are not of one version: {listed}", _AGAIN
    for part in parts:
        if lost := lost_files(part.files):
            yield f"{part} has lost {lost[0]}", _AGAIN
        if transformer_engine.core_major(part.name) not in (None, major):
            yield f"{part} does not go with a JAX for ROCm {major}", _AGAIN


def _rocm_path_faults(major: int) -> Iterator[Fault]:
    """It takes the first of these that states a version, and will not import on another major."""
    places = (os.environ.get("ROCM_PATH"), f"{DEFAULT_ROCM}/core", DEFAULT_ROCM)
    stating = (place for place in places if place and os.path.exists(f"{place}/.info/version"))
    place = next(stating, None)
    version = stated_version("rocm", place) if place else None
    if version and versions.numbers(version)[0] != major:
        fault = f"TransformerEngine will find ROCm {version} at {place}, and needs ROCm {major}"
        yield fault, "load its module, or set ROCM_PATH to the ROCm that JAX uses"


def _loading(parts: Sequence[Distribution]) -> list[Finding]:
    paths = [path for part in parts for path in part.libraries]
    core = [path for path in paths if path.name == transformer_engine.CORE_LIBRARY]
    # If the core does not load, what the others then lack says nothing.
    for some in (core, paths):
        loads = loader.load([[path] for path in some], environment=os.environ, shared=core)
        findings, _ = binding.judge_loads(parts, loads)
        if failed := [finding for finding in findings if finding.status == FAILED]:
            return [dataclasses.replace(finding, check=_CHECK) for finding in failed]
    return [Finding(_CHECK, PASSED, f"{', '.join(map(str, parts))}: all {len(paths)} load")]


def check(plugin: Distribution, gpus: Sequence[str]) -> Iterator[Finding]:
    """`plugin` is one of JAX's wheels for ROCm."""
    found = importable(sys.path, lambda each: transformer_engine.is_part(each.name))
    parts = [found[name] for name in sorted(found)]
    if not parts:
        return
    major, jax = plugin.project.major, versions.base(plugin.version)
    faults = list(_part_faults(parts, major))
    try:
        yield from [Finding(_CHECK, FAILED, *fault) for fault in faults] or _loading(parts)
    except JaxSetupError as error:
        yield finding_of_error(_CHECK, error)
    yield from (Finding(_CHECK, FAILED, *fault) for fault in _rocm_path_faults(major))
    for release in transformer_engine.RELEASES:
        if release.version == parts[0].version.partition("+")[0] and release.jax != jax:
            fault = f"AMD has paired {parts[0]} with JAX {release.jax}, and this is JAX {jax}"
            yield Finding(_CHECK, WARNING, fault, _AGAIN)
    if others := sorted(set(gpus) - set(transformer_engine.GPUS)):
        fault = f"TransformerEngine has no kernels for {', '.join(others)}"
        yield Finding(_CHECK, WARNING, fault, f"use it on {' or '.join(transformer_engine.GPUS)}")
