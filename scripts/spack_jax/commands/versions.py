from __future__ import annotations

import argparse
import json
import os
import re
import sys
import sysconfig

from spack_repo.jax_rocm import layout, table
from spack_repo.jax_rocm.errors import progress
from spack_repo.jax_rocm.layout import Toolkit

from ..interpreter import host_platform
from ..offers import Judge, Site, Verdict
from ..text import columns

HELP = "list the JAX releases that fit a ROCm and a Python, and say why the others do not"
EXAMPLE = "spack-jax versions --rocm 7.2.0 --python 3.12"


def python_tag(text: str) -> str:
    match = re.fullmatch(r"(3\.[0-9]{1,3})(?:\.[0-9]+)?(t?)", text)
    if not match:
        raise argparse.ArgumentTypeError("give it as 3.12, or as 3.14t for a free-threaded build")
    return "".join(match.groups())


def configure(parser: argparse.ArgumentParser) -> None:
    free = "t" * bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
    add = parser.add_argument
    add("--rocm", metavar="DIR|VERSION", help="default: $ROCM_PATH, then /opt/rocm, else the CPU")
    add(
        "--python",
        type=python_tag,
        default=f"3.{sys.version_info[1]}{free}",
        metavar="X.Y",
        help="default: %(default)s",
    )
    add("--amdgpu-target", default="", metavar="LIST", help="GPUs that it must have code for")
    add("--older-rocm", action="store_true", help="judge as +older_rocm does")
    add("--json", action="store_true", help="print JSON")


def _rocm(given: str | None) -> Toolkit | None:
    if given is not None and not os.path.isdir(given) and re.match(r"[0-9]|$", given):
        return layout.open_toolkit("rocm", [], given)
    folder = given or layout.default_rocm_folder()
    return layout.open_toolkit("rocm", [folder]) if folder else None


def _as_json(verdict: Verdict) -> dict[str, object]:
    wheels = {release.name: release.version for release in verdict.releases}
    fits = not verdict.reason
    return {"version": verdict.version, "fits": fits, "wheels": wheels, "reason": verdict.reason}


def run(args: argparse.Namespace) -> int:
    rocm = _rocm(args.rocm)
    if not rocm:
        progress("found no ROCm, so this is for the CPU; name one with --rocm")
    gpus = list(filter(None, args.amdgpu_target.split(",")))
    # A bare version may be asked about from any machine.
    platform = table.PLATFORMS[0] if rocm and not rocm.roots else host_platform()
    verdicts = Judge(
        table.load(), Site(args.python, platform, rocm, gpus, args.older_rocm)
    ).verdicts()
    if args.json:
        site = {"rocm": rocm and rocm.version, "python": args.python, "platform": platform}
        print(json.dumps({**site, "releases": list(map(_as_json, verdicts))}, indent=1))
        return 0
    fitting = [[v.version, ", ".join(map(str, v.releases[1:]))] for v in verdicts if v.releases]
    # Neighbours that fail for the same reason share a line.
    runs: list[list[Verdict]] = []
    for before, verdict in zip([None, *verdicts], verdicts):
        if verdict.reason and before and before.reason == verdict.reason:
            runs[-1].append(verdict)
        elif verdict.reason:
            runs.append([verdict])
    unfit = [
        [" to ".join(layout.unique([r[-1].version, r[0].version])), r[0].reason] for r in runs
    ]
    print(f"{rocm or 'CPU'}, Python {args.python}\n")
    print(columns([["FITS", "WHEELS"], *fitting]) if fitting else "No release fits.")
    print("\n" + columns([["DOES NOT FIT", "WHY"], *unfit]))
    return 0
