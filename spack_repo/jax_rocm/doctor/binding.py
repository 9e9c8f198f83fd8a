"""Whether the GPU wheels load in this very environment, and from which ROCm."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..common import versions
from ..common.installed import Distribution
from ..common.lists import unique
from ..common.versions import same_release
from ..common.wheel_names import wheel_name
from ..install_wheels import diagnosis, loader
from ..install_wheels.loader import Load
from ..rules.needs import BITCODE, uses_external_linker
from ..toolkit.changes import bound_toolkit
from ..toolkit.discovery import DEFAULT_ROCM, default_rocm_folder, rocm_releases
from ..toolkit.model import Toolkit, rocm_of
from ..toolkit.version_files import stated_version
from .finding import FAILED, PASSED, WARNING, Finding
from .inventory import has_todays_guard

_ROCM_VARIABLES = (
    "ROCM_PATH",
    "ROCM_HOME",
    "HIP_PATH",
    "HIP_DEVICE_LIB_PATH",
    "LLVM_PATH",
    "LD_LIBRARY_PATH",
)


def load_libraries(wheels: Sequence[Distribution]) -> list[Load]:
    """Load them as a job would: with its variables, and after JAX and all that it imports."""
    groups = [[path] for wheel in wheels for path in wheel.libraries]
    return loader.load(groups, environment=os.environ, imports=["jax"])


def rocm_folders_of(loads: Sequence[Load]) -> list[str]:
    """Where the libraries of ROCm came from."""
    return unique(map(os.path.dirname, diagnosis.rocm_libraries(loads)))


def _failure(wheel: Distribution, load: Load) -> Finding:
    *causes, cure = diagnosis.explain(load)
    if not load.missing and not loader.load([[Path(load.library)]])[0].error:
        causes, cure = causes[:1], diagnosis.LOADED_FIRST
    fault = f"{wheel} cannot load {Path(load.library).name}"
    return Finding("libraries", FAILED, "\n".join([fault, *causes]), cure)


def judge_loads(
    wheels: Sequence[Distribution], loads: Sequence[Load]
) -> tuple[list[Finding], Toolkit | None]:
    owners = {str(path): wheel for wheel in wheels for path in wheel.libraries}
    # One finding for each cause, however many libraries it stops.
    failed = {load.error.removeprefix(load.library): load for load in loads[::-1] if load.error}
    findings = [_failure(owners[load.library], load) for load in failed.values()]
    toolkits = list(dict.fromkeys(filter(None, map(rocm_of, diagnosis.rocm_libraries(loads)))))
    if not all(same_release(each.version, toolkits[0].version) for each in toolkits):
        message = f"libraries come from {' and from '.join(map(str, toolkits))}"
        cure = "take the other ROCm out of LD_LIBRARY_PATH, or install JAX again for one of them"
        findings.append(Finding("libraries", FAILED, message, cure))
    lines = [f"all {len(loads)} load", *(f"from {folder}" for folder in rocm_folders_of(loads))]
    return findings or [Finding("libraries", PASSED, "\n".join(lines))], next(iter(toolkits), None)


def presumed_rocm(wheel: Distribution) -> Toolkit | None:
    """Where nothing loaded: the ROCm that the wheel was bound to, or the machine's own."""
    bound = bound_toolkit([wheel])
    if bound:
        return bound
    folder = default_rocm_folder()
    if not folder:
        return None
    root, *_ = rocm_releases(folder)[0]
    version = stated_version("rocm", root)
    return Toolkit("rocm", version, (root,)) if version else None


def check_major(wheel: Distribution, rocm: Toolkit) -> Finding:
    major = versions.numbers(rocm.version)[0]
    if wheel.project.major in (major, 0):  # a jaxlib with ROCm built in may not say
        return Finding("rocm", PASSED, str(rocm))
    cure = f"use ROCm {wheel.project.major}"
    if major >= 6:
        cure += f", or install {wheel_name('plugin', 'rocm', rocm.version)} and its pjrt"
    message = f"{wheel} is for ROCm {wheel.project.major}, but this is {rocm}"
    return Finding("rocm", FAILED, message, cure)


def _stated_above(path: str) -> str | None:
    real = Path(os.path.realpath(path))
    # /usr may state a ROCm that has nothing to do with /usr/local/lib.
    roots = [
        root for root in (real, *list(real.parents)[:6]) if len(root.parts) > 2 or root == real
    ]
    return next(filter(None, (stated_version("rocm", str(root)) for root in roots)), None)


def _variable_faults(wheel: Distribution, rocm: Toolkit | None) -> Iterator[tuple[str, str, str]]:
    external = uses_external_linker(wheel.version)
    for name in _ROCM_VARIABLES:
        for path in filter(None, os.environ.get(name, "").split(os.pathsep)):
            other = _stated_above(path)
            if rocm and other and not same_release(other, rocm.version, to_the_patch=True):
                yield (
                    FAILED if external and name != "LD_LIBRARY_PATH" else WARNING,
                    f"{name} points at ROCm {other} ({path}), but JAX uses {rocm}",
                    f"unload that ROCm's module, or correct {name}",
                )
                break
    for name in ("JAX_PLATFORMS", "JAX_PLATFORM_NAME"):
        first = os.environ.get(name, "").split(",")[0]
        if first not in ("", "rocm", "gpu") and not (first == "cuda" and has_todays_guard(wheel)):
            yield WARNING, f"{name}={os.environ[name]} keeps JAX off the GPU", f"unset {name}"


def _linker_faults(wheel: Distribution) -> Iterator[tuple[str, str, str]]:
    """Looks for the linker and the bitcode where an older XLA does."""
    rocm_path = os.environ.get("ROCM_PATH", DEFAULT_ROCM)
    llvm = os.environ.get("LLVM_PATH") or f"{rocm_path}/llvm"
    bitcode = os.environ.get("HIP_DEVICE_LIB_PATH") or f"{rocm_path}/amdgcn/bitcode"
    if not shutil.which("ld.lld", path=f"{llvm}/bin"):
        cure = "set ROCM_PATH to your ROCm, or LLVM_PATH to its LLVM"
        yield FAILED, f"{wheel} runs ld.lld, and {llvm}/bin has none", cure
    elif not os.path.isfile(f"{bitcode}/{BITCODE}"):
        cure = f"set HIP_DEVICE_LIB_PATH to the folder that holds your ROCm's {BITCODE}"
        yield FAILED, f"{wheel} reads ROCm's device bitcode, and {bitcode} has none", cure


def check_variables(wheel: Distribution, rocm: Toolkit | None) -> list[Finding]:
    findings = [Finding("variables", *fault) for fault in _variable_faults(wheel, rocm)]
    if uses_external_linker(wheel.version) and all(f.status != FAILED for f in findings):
        findings += [Finding("variables", *fault) for fault in _linker_faults(wheel)]
    return findings or [Finding("variables", PASSED, "none points at another ROCm")]
