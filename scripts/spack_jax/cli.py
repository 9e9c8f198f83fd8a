"""Parses the command line and hands over to a subcommand."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from spack_repo.jax_rocm.common import permissions
from spack_repo.jax_rocm.common.command_line import Parser, exit_status
from spack_repo.jax_rocm.venvs import own_venv

from . import VERSION
from .commands import (
    bundle,
    doctor,
    env,
    externals,
    gc,
    image_tag,
    install,
    list_folders,
    matrix,
    promote,
    release,
    rocm,
    rollback,
    spack,
    versions,
)

COMMANDS = {
    "install": install,
    "env": env,
    "rollback": rollback,
    "list": list_folders,
    "gc": gc,
    "venv": own_venv,
    "bundle": bundle,
    "versions": versions,
    "rocm": rocm,
    "externals": externals,
    "doctor": doctor,
    "spack": spack,
    "release": release,
    "matrix": matrix,
    "promote": promote,
    "image-tag": image_tag,
}


def parser() -> Parser:
    text, example = "JAX on AMD GPUs for HPC sites.", f"example: {install.EXAMPLE}"
    parser = Parser(prog="spack-jax", description=text, epilog=example)
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    for name, module in COMMANDS.items():
        command = parser.command(name, module.HELP, module.EXAMPLE)
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser


def _run(words: list[str]) -> int:
    if words[:1] == ["spack"]:  # every option after it is Spack's own
        return spack.run(argparse.Namespace(arguments=words[1:]))
    args = parser().parse_args(words)
    with permissions.readable():
        return int(args.run(args))


def main(argv: Sequence[str] | None = None) -> int:
    return exit_status(lambda: _run(list(sys.argv[1:] if argv is None else argv)))
