"""Reads the kernel driver's version, and holds a ROCm to it."""

from __future__ import annotations

import os
from pathlib import Path

from ..common.command_line import Parser
from ..common.versions import series
from ..rules.driver import Driver, driver_of_module, parse_driver
from .finding import PASSED, SKIPPED, WARNING, Finding


def add_option(parser: Parser) -> None:
    text = "the GPU nodes' /sys/module/amdgpu/version (default: this node's)"
    parser.value("--driver", "VERSION", text, type=str)


def find(given: str | None, root: Path = Path("/")) -> Driver | None:
    """The one of `--driver`, or else the one that is loaded, if any."""
    if given is not None:
        return parse_driver(given)
    module = root / "sys/module/amdgpu"
    try:
        return driver_of_module((module / "version").read_text("ascii", "replace").strip())
    except OSError:  # only AMD's own build of the driver has that file
        return Driver(f"of Linux {os.uname().release}") if module.is_dir() else None


def check(driver: Driver, rocm: str) -> Finding:
    if fault := driver.fault(rocm):
        return Finding("driver", WARNING, *fault)
    if not driver.supported:
        return Finding("driver", SKIPPED, f"no pair on record has {driver} with ROCm {rocm}")
    is_listed = driver.is_listed and series(rocm) in driver.supported
    doubt = "" if is_listed else ", judging by the nearest pairs in AMD's table"
    return Finding("driver", PASSED, f"{driver} supports ROCm {rocm}{doubt}")
