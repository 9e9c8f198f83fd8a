"""Parses the command line and hands over to a subcommand."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from spack_repo.jax_rocm.errors import exit_status

from .commands import (
    doctor,
    externals,
    image_tag,
    install,
    matrix,
    promote,
    release,
    spack,
    versions,
)

_COMMANDS = (install, versions, externals, doctor, spack, release, matrix, promote, image_tag)


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="spack-jax",
        description="JAX on AMD GPUs for HPC sites.",
        epilog=f"example: {install.EXAMPLE}",
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in _COMMANDS:
        command = commands.add_parser(
            module.__name__.rpartition(".")[2].replace("_", "-"),
            help=module.HELP,
            description=module.HELP,
            epilog=f"example: {module.EXAMPLE}",
            allow_abbrev=False,
        )
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    command, *rest = words or [""]
    if command == "spack":  # every option after it is Spack's own
        args = argparse.Namespace(run=spack.run, arguments=rest)
    else:
        args = parser().parse_args(words)
    return exit_status(lambda: args.run(args))
