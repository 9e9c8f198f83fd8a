import argparse
import json

from spack_repo.jax_rocm.common import JaxSetupError
from spack_repo.jax_rocm.common.command_line import Parser
from spack_repo.jax_rocm.doctor import cli
from spack_repo.jax_rocm.doctor.finding import FAILED

from ..folder import every_install
from ..host.interpreter import Interpreter

HELP, EXAMPLE = cli.HELP, cli.EXAMPLE


def configure(parser: Parser) -> None:
    cli.configure(parser)
    text = "check every JAX that this repository has put into a Spack store or an install folder"
    parser.flag("--all", text)


def _run_all(args: argparse.Namespace) -> int:
    reports, failed = [], []
    flags = ["--require-gpu"] if args.require_gpu else []
    for install in every_install.installs():
        findings = every_install.examine(install, flags + cli.driver_option(args))
        ok = all(finding.status != FAILED for finding in findings)
        reports.append({"name": install.name, "ok": ok, "findings": list(map(vars, findings))})
        if not ok:
            failed.append(install.name)
        if not args.json:
            print(install.name, *findings, "", sep="\n", flush=True)
    if not reports:
        raise JaxSetupError(
            "found no JAX that this repository has installed",
            "set SPACK_ROOT or SPACK_JAX_HOME as they were when it was installed",
        )
    if args.json:
        print(json.dumps({"ok": not failed, "installs": reports}, indent=1))
    else:
        print(f"{len(failed)} of {len(reports)} failed", *failed, sep="\n  ")
    return 1 if failed else 0


def run(args: argparse.Namespace) -> int:
    if args.all:
        return _run_all(args)
    Interpreter.at(cli.active_python())  # refuses one that is too old
    return cli.check_active_python(args)
