"""The command line of install_wheels.py."""

from __future__ import annotations

import argparse
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..common import JaxSetupError, permissions, user_input
from ..common.command_line import Parser, exit_status
from ..common.gpus import parse_gpus
from ..common.projects import KINDS, TITLES, is_library
from ..common.receipt import Receipt
from ..toolkit.discovery import default_rocm_folder, open_toolkit
from ..toolkit.model import Toolkit

if TYPE_CHECKING:  # it needs the tools, and --help does not
    from .archive import Wheel


def _kinds(text: str) -> list[str]:
    kinds = user_input.words(text.lower())
    if not kinds or not set(kinds) <= set(KINDS):
        raise argparse.ArgumentTypeError(f"choose from {','.join(KINDS)}")
    return kinds


def parser() -> Parser:
    parser = Parser(
        prog="install_wheels.py",
        description="Install JAX's wheels for the Python that runs this, bind them to a ROCm or "
        "CUDA, and check that every library loads. Needs no GPU and no Spack.",
        epilog="example: install_wheels.py dist --prefix my-venv --rocm /opt/rocm-7.2.0",
        allow_abbrev=False,
    )
    parser.path("wheelhouse", "WHEELHOUSE", "a folder of wheels")
    parser.path("--prefix", "DIR", "where to install", required=True)
    for gpu, title in TITLES.items():
        text = f"a {title} prefix; repeat it for one prefix per component"
        if gpu == "rocm":
            text += " (default: $ROCM_PATH, then /opt/rocm)"
        parser.place(f"--{gpu}", "DIR", text, action="append", default=[])
        parser.value(f"--{gpu}-version", "V", f"the {title} version, if no prefix states it")
    parser.value("--jax-version", "V", "the version to take, if there are several")
    text = "which of JAX's wheels to install (default: those that are there)"
    parser.value("--only", ",".join(KINDS), text, type=_kinds, default=[])
    text = "one more wheel of the folder, such as flax or flax==0.12.8; repeat it for several"
    parser.value(
        "--with", "REQUIREMENT", text, type=str, action="append", default=[], dest="others"
    )
    text = "one more folder for the RPATH, such as a newer libstdc++'s"
    parser.place("--library-path", "DIR", text, action="append", default=[])
    parser.value("--gpu-targets", "LIST", "what a local build has code for", default="")
    parser.flag("--dry-run", "print the chosen files and stop")
    parser.flag("--json", "print the result as JSON")
    return parser


def _toolkit(args: argparse.Namespace, present: Sequence[Wheel]) -> Toolkit | None:
    given = {gpu: (getattr(args, gpu), getattr(args, f"{gpu}_version")) for gpu in TITLES}
    named = [gpu for gpu, (folders, version) in given.items() if folders or version is not None]
    if len(named) > 1:
        raise JaxSetupError("a prefix is bound to ROCm or to CUDA", "give the options of only one")
    gpu = named[0] if named else "rocm"
    folders, version = given[gpu]
    if args.dry_run and version is not None:  # a version is enough to choose by
        return open_toolkit(gpu, folders, version)
    wanted = (wheel for wheel in present if wheel.project.kind in (args.only or KINDS))
    if gpu == "rocm" and not folders and any(wheel.gpu == gpu for wheel in wanted):
        folders = list(filter(None, [default_rocm_folder()]))
    return open_toolkit(gpu, folders, version, f"--{gpu}-version") if folders else None


def _summary(receipt: Receipt) -> str:
    line = f"installed {receipt.name} {receipt.version}"
    return f"{line}, and its libraries load" if receipt.loaded else line


def run(args: argparse.Namespace) -> int:
    from .choose import choose, scan
    from .install import install

    targets = parse_gpus(args.gpu_targets)
    present = scan(args.wheelhouse, jax_only=False)
    if not args.others and all(is_library(wheel.project) for wheel in present):
        raise JaxSetupError(
            f"{args.wheelhouse} holds no JAX wheel",
            "name the folder that holds them, or this one's wheels with --with",
        )
    toolkit = _toolkit(args, present)
    wheels = choose(args.wheelhouse, toolkit, args.only, args.jax_version, args.others)
    if args.dry_run:
        paths = [str(wheel.path) for wheel in wheels]
        print(json.dumps(paths, indent=1) if args.json else "\n".join(paths))
        return 0
    with permissions.readable():
        receipts = install(wheels, args.prefix, toolkit, args.library_path, targets)
    if args.json:
        print(json.dumps([receipt.as_json() for receipt in receipts], indent=1))
    else:
        print(*map(_summary, receipts), sep="\n")
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    return exit_status(lambda: run(parser().parse_args(argv)))
