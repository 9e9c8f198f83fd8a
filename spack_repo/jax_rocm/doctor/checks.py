"""The checks in order. Each runs only where those before it leave it a meaning."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from .. import naming
from ..fit._gpus import target_limits
from . import _supervisor, binding, hardware, inventory
from .finding import FAILED, PASSED, SKIPPED, WARNING, Finding
from .inventory import Installed
from .probe import _ON_TWO_GPUS

TIMEOUT_SECONDS = 600


def probe(task: str, argument: str, cure: str) -> list[Finding]:
    if task == "kernels":
        return list(_supervisor.kernels(argument, cure, TIMEOUT_SECONDS))
    return list(_supervisor.compute(argument, "", cure, TIMEOUT_SECONDS))


def _kernel_cure(plugin: Installed) -> str:
    if naming.plugin_alias(plugin.name, plugin.version) and not plugin.receipt:
        return f"this jaxlib never looks for {plugin.name}; install it with install_wheels.py"
    return "mend what failed above; jaxlib before 0.11.1 never looks for a ROCm 10 plugin"


def _amd_hardware(wheels: list[Installed], gpus: list[str], root: Path) -> Iterator[Finding]:
    fault = hardware.kfd_fault(root)
    yield Finding("access", FAILED, *fault) if fault else Finding("access", PASSED, "/dev/kfd")
    known = [wheel for wheel in wheels if wheel.targets]
    distinct = sorted(set(gpus))
    limits = [limit for w in known for limit in target_limits(str(w), w.targets, distinct)]
    if limits:
        status = WARNING if "HSA_OVERRIDE_GFX_VERSION" in os.environ else FAILED
        yield Finding("targets", status, limits[0].fault, limits[0].cure)
    elif known:
        yield Finding("targets", PASSED, f"the wheels have code for {', '.join(distinct)}")
    else:
        yield Finding("targets", SKIPPED, "the release table does not know these wheels")


def _software(wheels: list[Installed]) -> Iterator[Finding]:
    findings, rocm = binding.check_libraries(wheels)
    yield from findings
    gpu = wheels[0].project.gpu
    if gpu == "rocm":
        rocm = rocm or binding.presumed_rocm(wheels[0])
        if rocm:
            yield binding.check_major(wheels[0], rocm)
        else:
            yield Finding("rocm", SKIPPED, "found no ROCm that states its version")
        yield from binding.check_variables(wheels[0], rocm)
    yield from probe("kernels", gpu, _kernel_cure(wheels[0]))


def run(require_gpu: bool, expect_cpu: bool = False, root: Path = Path("/")) -> Iterator[Finding]:
    """`root` is where /sys and /dev are."""
    installed = inventory.scan()
    yield from inventory.check(installed)
    if not {"jax", "jaxlib"} <= {wheel.name for wheel in installed}:
        return
    wheels = [wheel for wheel in installed if wheel.project.gpu]
    is_cuda = bool(wheels) and wheels[0].project.gpu == "cuda"
    gpus = hardware.nvidia_gpus(root) if is_cuda else hardware.amd_gpus(root)
    if not wheels:
        is_fault = require_gpu or (gpus and not expect_cpu)
        message = "there is no GPU plugin, so JAX runs on the CPU"
        yield Finding("gpu", FAILED if is_fault else SKIPPED, message, "install py-jax+rocm")
        findings = probe("compute", "cpu", "install JAX again")
        yield from (finding for finding in findings if finding.check not in _ON_TWO_GPUS)
        return
    yield from _software(wheels)
    if not gpus:
        message = "the kernel driver shows no GPU here, so nothing was computed"
        yield Finding("gpu", FAILED if require_gpu else SKIPPED, message, "run this on a GPU node")
        return
    if not is_cuda:
        yield from _amd_hardware(wheels, gpus, root)
    cure = "check that this job was given a working GPU, and *_VISIBLE_DEVICES"
    yield from _supervisor.compute("gpu", wheels[0].project.gpu, cure, TIMEOUT_SECONDS)
