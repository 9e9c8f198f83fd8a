"""The command line that `spack-jax doctor` and `spack test run` share."""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
from collections.abc import Sequence

from ..common import JaxSetupError
from ..common.command_line import Parser, exit_status
from ..common.other_python import module_arguments
from ..rules.driver import parse_driver
from . import kernel_driver

HELP = "check the JAX of the active python, whoever installed it"
EXAMPLE = "spack-jax doctor --require-gpu"

_FLAGS = {
    "require_gpu": "fail where the GPU checks would be skipped",
    "require_plugin": "fail for a JAX with no GPU plugin, even on a machine with no GPU",
    "expect_cpu": "accept a JAX with no GPU plugin on a machine with a GPU",
    "json": "print JSON",
}


def configure(parser: Parser) -> None:
    for name, text in _FLAGS.items():
        parser.flag(f"--{name.replace('_', '-')}", text)
    kernel_driver.add_option(parser)


def driver_option(args: argparse.Namespace) -> list[str]:
    return [] if args.driver is None else [f"--driver={parse_driver(args.driver).text}"]


def active_python() -> str:
    python = shutil.which("python") or shutil.which("python3")
    if not python:
        raise JaxSetupError("there is no python on PATH", "activate the JAX to check, or load it")
    return python


def check_active_python(args: argparse.Namespace) -> int:
    flags = [f"--{name.replace('_', '-')}" for name in _FLAGS if getattr(args, name)]
    command = [active_python(), *module_arguments("doctor"), *flags, *driver_option(args)]
    return int(bool(subprocess.call(command)))


def _report(args: argparse.Namespace) -> int:
    from . import checks
    from .finding import FAILED

    findings = []
    for finding in checks.run(args.require_gpu, args.expect_cpu, args.require_plugin, args.driver):
        findings.append(finding)
        if not args.json:
            print(finding, flush=True)
    ok = all(finding.status != FAILED for finding in findings)
    if args.json:
        print(json.dumps({"ok": ok, "findings": list(map(vars, findings))}, indent=1))
    return 0 if ok else 1


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="spack-jax doctor")
    configure(parser)
    args = parser.parse_args(argv)
    return exit_status(lambda: _report(args))
