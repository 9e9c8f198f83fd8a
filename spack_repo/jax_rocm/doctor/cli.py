"""The command line that `spack-jax doctor` and `spack test run` share."""

from __future__ import annotations

import argparse
import json
from collections.abc import Sequence

from ..common.command_line import exit_status
from . import kernel_driver

FLAGS = {
    "require_gpu": "fail where the GPU checks would be skipped",
    "require_plugin": "fail for a JAX with no GPU plugin, even on a machine with no GPU",
    "expect_cpu": "accept a JAX with no GPU plugin on a machine with a GPU",
    "json": "print JSON",
}


def configure(parser: argparse.ArgumentParser) -> None:
    for name, text in FLAGS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", action="store_true", help=text)
    kernel_driver.add_option(parser)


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
    parser = argparse.ArgumentParser(prog="spack-jax doctor")
    configure(parser)
    args = parser.parse_args(argv)
    return exit_status(lambda: _report(args))
