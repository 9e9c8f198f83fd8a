"""The checks of one vendor's wheels that need no GPU."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from ..common import JaxSetupError
from ..common.installed import Distribution
from ..common.lists import unique
from ..guard import hardware
from ..install_wheels.cautions import of_opened
from ..install_wheels.loader import Load
from ..rules.driver import Driver
from ..rules.gpus import kernel_limits, target_limits
from ..rules.site import Site
from ..rules.toolkits import toolkit_limits
from ..table.loading import load_table
from ..toolkit.changes import bound_toolkit, change_in_process, change_on_disk, version_now
from ..toolkit.kernels import kernel_targets
from ..toolkit.model import Toolkit
from . import binding, kernel_driver, settings
from .finding import FAILED, PASSED, SKIPPED, WARNING, Finding, finding_of_error


def _unfit(wheels: Sequence[Distribution], toolkit: Toolkit) -> Iterator[str]:
    known = load_table()
    site = Site("", "", toolkit) if toolkit.gpu == "rocm" else Site("", "", cuda=toolkit)
    for release in filter(None, (known.get(wheel.name, wheel.version) for wheel in wheels)):
        limits = toolkit_limits(known, release)
        yield from (limit.fault for limit in limits if limit.bound.covers(site))


def _changes_since_install(
    wheels: Sequence[Distribution], bound: Toolkit, loads: Sequence[Load], used: Toolkit | None
) -> Iterator[Finding]:
    mapped = unique(path for load in loads for path in load.mapped)
    changed = change_on_disk(bound)
    replaced = change_in_process(bound, (path for path in mapped if "/libamdhip64." in path))
    if changed:
        fault, cure = changed
        lines = [fault, replaced[0]] if replaced else [fault]
        now = version_now(bound) or (used and used.version)
        if now and now != bound.version:
            lines += _unfit(wheels, bound._replace(version=now))
        yield Finding(bound.gpu, FAILED, "\n".join(lines), cure)
    elif replaced:
        yield Finding(bound.gpu, FAILED, *replaced)


def _opened_later(
    wheels: Sequence[Distribution], loads: Sequence[Load], bound: Toolkit | None
) -> Iterator[Finding]:
    # pip's CUDA lies where only the pjrt's own Python code looks.
    if any(load.error for load in loads) or (wheels[0].project.gpu == "cuda" and not bound):
        return
    folders = unique([*(bound.folders if bound else []), *binding.rocm_folders_of(loads)])
    for wheel in wheels:
        for library in wheel.libraries[:1]:
            for fault in of_opened(wheel.name, wheel.version, library, folders, os.environ):
                yield Finding("opened", FAILED, *fault)


def _code_for(wheel: Distribution) -> list[str]:
    """List the GPUs that a wheel has code for, as far as its receipt or the table says."""
    release = load_table().get(wheel.name, wheel.version)
    return (wheel.receipt and wheel.receipt.targets) or (release.targets if release else [])


def _targets(
    wheels: Sequence[Distribution], rocm: Toolkit | None, gpus: Sequence[str]
) -> Iterator[Finding]:
    """Whether the wheels and ROCm's own libraries have code for these GPUs."""
    known = [wheel for wheel in wheels if _code_for(wheel)]
    limits = [limit for w in known for limit in target_limits(str(w), _code_for(w), gpus)][:1]
    if rocm:
        limits += kernel_limits(wheels[0].version, kernel_targets(rocm), gpus)
    status = WARNING if "HSA_OVERRIDE_GFX_VERSION" in os.environ else FAILED
    if limits:
        faults = "\n".join(limit.fault for limit in limits)
        yield Finding("targets", status, faults, limits[0].cure)
    elif known:
        yield Finding("targets", PASSED, f"the wheels have code for {', '.join(gpus)}")
    else:
        yield Finding("targets", SKIPPED, "the release table does not know these wheels")


def check(
    wheels: Sequence[Distribution],
    gpus: Sequence[str],
    driver: Driver | None = None,
    own_gpu: str = "all",
) -> Iterator[Finding]:
    """`gpus` are the targets of the AMD GPUs that jobs will have, as far as they are known."""
    gpu = wheels[0].project.gpu
    try:
        loads = binding.load_libraries(wheels)
    except JaxSetupError as error:
        yield finding_of_error("libraries", error)
        return
    findings, used = binding.judge_loads(wheels, loads)
    yield from findings
    bound = bound_toolkit(wheels)
    yield from _opened_later(wheels, loads, bound)
    changes = list(_changes_since_install(wheels, bound, loads, used)) if bound else []
    yield from changes
    yield from settings.check_net_plugin()
    if gpu != "rocm":
        yield from settings.check(wheels, "", hardware.usable(gpu), own_gpu)
        return
    rocm = used or binding.presumed_rocm(wheels[0])
    if not rocm:
        yield Finding("rocm", SKIPPED, "found no ROCm that states its version")
    elif not changes:
        yield binding.check_major(wheels[0], rocm)
        # ROCm may have more prefixes than the one that states its version.
        rocm = rocm._replace(roots=bound.roots) if bound else rocm
    if rocm and driver:
        yield kernel_driver.check(driver, rocm.version)
    yield from binding.check_variables(wheels[0], rocm)
    yield from settings.check(wheels, rocm.version if rocm else "", hardware.usable(gpu), own_gpu)
    if gpus:
        yield from _targets(wheels, rocm, sorted(set(gpus)))
