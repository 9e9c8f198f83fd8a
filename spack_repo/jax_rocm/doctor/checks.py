"""The checks in order. Each runs only where those before it leave it a meaning."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ..common.installed import Distribution
from ..common.projects import TITLES
from ..common.wheel_names import plugin_alias
from ..guard import hardware, job
from . import inventory, kernel_driver, software, supervisor, transformer_engine
from .finding import FAILED, PASSED, SKIPPED, Finding
from .probe import ON_TWO_GPUS

TIMEOUT_SECONDS = 600


def _kernel_cure(plugin: Distribution) -> str:
    if plugin_alias(plugin.name, plugin.version) and not plugin.receipt:
        return f"this jaxlib never looks for {plugin.name}; install it with install_wheels.py"
    return "mend what failed above; jaxlib before 0.11.1 never looks for a ROCm 10 plugin"


def _without_plugin(is_fault: bool, shown: list[str]) -> Iterator[Finding]:
    message = "there is no GPU plugin, so JAX runs on the CPU"
    cure = f"install py-jax+{shown[0] if shown else 'rocm'}"
    yield Finding("gpu", FAILED if is_fault else SKIPPED, message, cure)
    findings = supervisor.compute(
        "cpu", "", "install JAX again", TIMEOUT_SECONDS, JAX_PLATFORMS="cpu"
    )
    yield from (finding for finding in findings if finding.check not in ON_TWO_GPUS)


def _without_gpu(gpu: str, shown: list[str], require_gpu: bool) -> Finding:
    """There are wheels for `gpu`, and the node has none of that vendor's."""
    message, cure = "the kernel driver shows no GPU here", "run this on a GPU node"
    if shown:
        message = f"this node's GPUs are {hardware.VENDORS[shown[0]]}'s"
        cure = f"install py-jax+{shown[0]} for them, or run this on another node"
    grant = job.grant(gpu)
    if grant:
        message = f"{grant}, but {message}"
    status = FAILED if require_gpu or grant else SKIPPED
    return Finding("gpu", status, f"{message}, so nothing was computed", cure)


def _on_gpu(gpu: str, is_only_vendor: bool, own_gpu: str, root: Path) -> Iterator[Finding]:
    if hardware.is_wsl(root):
        yield Finding("access", PASSED, "/dev/dxg: this is WSL, and Windows drives the GPU")
    elif gpu == "rocm":
        fault = hardware.kfd_fault(root)
        yield Finding("access", FAILED, *fault) if fault else Finding("access", PASSED, "/dev/kfd")
    cure = "check that this job was given a working GPU, and *_VISIBLE_DEVICES"
    variables = {} if is_only_vendor else {"JAX_PLATFORMS": gpu}
    findings = supervisor.compute("gpu", gpu, cure, TIMEOUT_SECONDS, own_gpu, **variables)
    yield from (each for each in findings if own_gpu == "all" or each.check not in ON_TWO_GPUS)


def run(
    require_gpu: bool,
    expect_cpu: bool = False,
    require_plugin: bool = False,
    driver: str | None = None,
    root: Path = Path("/"),
    own_gpu: str = "all",
) -> Iterator[Finding]:
    """`root` is where /sys and /dev are. `driver` is the version of amdgpu, if not this node's.

    One of several ranks computes on its `own_gpu` alone, which is its local number.
    """
    amdgpu = kernel_driver.find(driver, root)
    installed = inventory.scan()
    yield from inventory.check(installed)
    if not {"jax", "jaxlib"} <= {wheel.name for wheel in installed}:
        return
    served = inventory.by_gpu(installed)
    shown = [gpu for gpu in TITLES if hardware.shown(gpu, root)]
    if not served:
        is_fault = require_gpu or require_plugin or (bool(shown) and not expect_cpu)
        yield from _without_plugin(is_fault, shown)
        return
    for gpu, wheels in served.items():
        yield from software.check(wheels, hardware.amd_gpus(root), amdgpu, own_gpu)
        yield from supervisor.kernels(gpu, _kernel_cure(wheels[0]), TIMEOUT_SECONDS)
    if "rocm" in served:
        yield from transformer_engine.check(served["rocm"][0], hardware.amd_gpus(root))
    usable = [gpu for gpu in served if gpu in shown or hardware.is_wsl(root)]
    if not usable:
        yield _without_gpu(next(iter(served)), shown, require_gpu)
    for gpu in usable:
        yield from _on_gpu(gpu, len(usable) == 1, own_gpu, root)
