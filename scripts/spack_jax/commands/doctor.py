import argparse
import json
import shutil
import subprocess

from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.other_python import module_arguments
from spack_repo.jax_rocm.doctor import cli
from spack_repo.jax_rocm.doctor.finding import FAILED
from spack_repo.jax_rocm.rules.driver import parse_driver

from ..folder import every_install
from ..host.interpreter import Interpreter

HELP = "check the JAX of the active python, whoever installed it"
EXAMPLE = "spack-jax doctor --require-gpu"


def configure(parser: argparse.ArgumentParser) -> None:
    cli.configure(parser)
    text = "check every JAX that this repository has put into a Spack store or an install folder"
    parser.add_argument("--all", action="store_true", help=text)


def _driver_option(args: argparse.Namespace) -> list[str]:
    given = args.driver
    return [] if given is None else [f"--driver={parse_driver(given).text}"]


def _run_all(args: argparse.Namespace) -> int:
    reports, failed = [], []
    flags = ["--require-gpu"] if args.require_gpu else []
    for install in every_install.installs():
        findings = every_install.examine(install, flags + _driver_option(args))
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
    python = shutil.which("python") or shutil.which("python3")
    if not python:
        raise JaxSetupError("there is no python on PATH", "activate the JAX to check, or load it")
    Interpreter.at(python)  # refuses one that is too old
    flags = [f"--{name.replace('_', '-')}" for name in cli.FLAGS if getattr(args, name)]
    flags += _driver_option(args)
    return int(bool(subprocess.call([python, *module_arguments("doctor"), *flags])))
