"""The `spack-jax` that a venv carries. It has the commands that need no checkout."""

import sys

from ..common.command_line import Parser, exit_status
from ..doctor import cli as doctor
from . import own_venv


def _run() -> int:
    parser = Parser(
        prog="spack-jax", epilog="The other commands need a checkout of spack-jax-rocm."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, text, configure, run in (
        ("doctor", doctor.HELP, doctor.configure, doctor.check_active_python),
        ("venv", own_venv.HELP, own_venv.configure, own_venv.run),
    ):
        command = commands.add_parser(name, help=text, description=text, allow_abbrev=False)
        configure(command)
        command.set_defaults(run=run)
    args = parser.parse_args(sys.argv[1:])
    return int(args.run(args))


def main() -> int:
    return exit_status(_run)
