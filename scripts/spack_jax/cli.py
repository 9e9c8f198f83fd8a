"""Parses the command line and hands over to a subcommand."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from spack_repo.jax_rocm import _access
from spack_repo.jax_rocm._arguments import Parser
from spack_repo.jax_rocm.errors import exit_status

from .commands import (
    _bundle,
    _gc,
    _list,
    _rocm,
    _rollback,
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

_COMMANDS = (
    *(install, _rollback, _list, _gc, _bundle),
    *(versions, _rocm, externals, doctor, spack),
    *(release, matrix, promote, image_tag),
)


def parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="spack-jax",
        description="JAX on AMD GPUs for HPC sites.",
        epilog=f"example: {install.EXAMPLE}",
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in _COMMANDS:
        command = commands.add_parser(
            module.__name__.rpartition(".")[2].lstrip("_").replace("_", "-"),
            help=module.HELP,
            description=module.HELP,
            epilog=f"example: {module.EXAMPLE}",
            allow_abbrev=False,
        )
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser


def _run(words: list[str]) -> int:
    if words[:1] == ["spack"]:  # every option after it is Spack's own
        return spack.run(argparse.Namespace(arguments=words[1:]))
    args = parser().parse_args(words)
    with _access.readable():
        return int(args.run(args))


def main(argv: Sequence[str] | None = None) -> int:
    return exit_status(lambda: _run(list(sys.argv[1:] if argv is None else argv)))
