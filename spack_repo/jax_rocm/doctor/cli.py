"""The command line that `spack-jax doctor` and `spack test run` share."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
from collections.abc import Sequence

from ..common import JaxSetupError, user_input
from ..common.command_line import Parser, exit_status
from ..common.other_python import module_arguments
from ..guard.ranks import Rank, own_rank
from ..rules.driver import parse_driver
from . import kernel_driver

HELP = "check the JAX of the active python, whoever installed it"
EXAMPLE = "spack-jax doctor --require-gpu"

_FLAGS = {
    "require_gpu": "fail where the GPU checks would be skipped",
    "require_plugin": "fail for a JAX with no GPU plugin, even on a machine with no GPU",
    "expect_cpu": "accept a JAX with no GPU plugin on a machine with a GPU",
    "json": "print JSON",
    "alone": "check this process only, though a launcher has started several",
}

_LARGEST_MIB, _LONGEST_SECONDS = 4096, 86400


def _mebibytes(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,9}) ?(?:([mg])(?:i?b)?)?", user_input.clean(text).lower())
    size = int(match[1]) * (1024 if match[2] == "g" else 1) if match else 0
    if not 1 <= size <= _LARGEST_MIB:
        raise argparse.ArgumentTypeError(f"give 1 to {_LARGEST_MIB} MiB, as in 256M or 1G")
    return size


def _seconds(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,9}) ?s?", user_input.clean(text).lower())
    if not match or not 1 <= int(match[1]) <= _LONGEST_SECONDS:
        raise argparse.ArgumentTypeError(f"give 1 to {_LONGEST_SECONDS} seconds")
    return int(match[1])


def configure(parser: Parser) -> None:
    for name, text in _FLAGS.items():
        parser.flag(f"--{name.replace('_', '-')}", text)
    kernel_driver.add_option(parser)
    text = "on several ranks, the size of the all-reduce that is timed (default: %(default)s)"
    parser.value("--size", "SIZE", text, type=_mebibytes, default="64M")
    text = "on several ranks, the time after which the check fails (default: %(default)s)"
    parser.value("--timeout", "SECONDS", text, type=_seconds, default=600)


def driver_option(args: argparse.Namespace) -> list[str]:
    return [] if args.driver is None else [f"--driver={parse_driver(args.driver).text}"]


def active_python() -> str:
    python = shutil.which("python") or shutil.which("python3")
    if not python:
        raise JaxSetupError("there is no python on PATH", "activate the JAX to check, or load it")
    return python


def _one_of_several(args: argparse.Namespace) -> Rank | None:
    """The shell of `srun --pty` has the variables of ranks that run nothing."""
    rank = None if args.alone or os.isatty(0) else own_rank()
    return rank if rank and rank.total > 1 else None


def check_active_python(args: argparse.Namespace) -> int:
    options = [f"--{name.replace('_', '-')}" for name in _FLAGS if getattr(args, name)]
    options += driver_option(args)
    rank = _one_of_several(args)
    if not rank:
        return int(bool(subprocess.call([active_python(), *module_arguments("doctor"), *options])))
    # In this very process, which is the one that the launcher watches and signals.
    limits = [str(args.size << 20), str(args.timeout)]
    command = [active_python(), *module_arguments("doctor.together"), *limits, *options]
    os.execv(command[0], command)


def _report(args: argparse.Namespace) -> int:
    from . import checks
    from .finding import FAILED

    findings, wanted = [], (args.require_gpu, args.expect_cpu, args.require_plugin, args.driver)
    for finding in checks.run(*wanted, own_gpu=args.own_gpu):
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
    parser.add_argument("--own-gpu", default="all", help=argparse.SUPPRESS)
    args = parser.parse_args(argv)
    return exit_status(lambda: _report(args))
