from __future__ import annotations

import argparse
import dataclasses
import re
import shlex

from spack_repo.jax_rocm import _values, files, table
from spack_repo.jax_rocm.errors import JaxSetupError, progress
from spack_repo.jax_rocm.fit._site import Site
from spack_repo.jax_rocm.layout import Toolkit

from .._survey import named_rocm, surveyed
from ..interpreter import Interpreter, host_platform
from ..setup import _bundling, request
from ..setup._selection import select

HELP = "gather all that `install --from` needs, for a machine with no network"
EXAMPLE = "spack-jax bundle py-jax+rocm --rocm 7.2.0 --python 3.12 --to jax-bundle"


def _glibc(text: str) -> str:
    if not re.fullmatch(r"2\.[0-9]{2}", _values.clean(text)):
        raise argparse.ArgumentTypeError("give it as 2.28; `ldd --version` there prints it")
    return _values.clean(text)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("spec", nargs="*", metavar="SPEC", help="as for install")
    add("--to", type=_values.path, required=True, metavar="DIR", help="a new or empty folder")
    add("--rocm", metavar="DIR|VERSION", help="that machine's (default: $ROCM_PATH, /opt/rocm)")
    add("--python", metavar="EXE|X.Y", help="that machine's (default: the one that runs this)")
    add(
        "--glibc",
        type=_glibc,
        default="2.28",
        metavar="X.Y",
        help="the oldest that the wheels must run on (default: %(default)s, as on RHEL 8)",
    )
    add(
        "--engine",
        choices=("spack", "venv"),
        default="spack",
        help="venv leaves Spack out; with spack, the default, either engine can install it",
    )


def _rocm(wanted: request.Request, given: str | None) -> Toolkit | None:
    if wanted.rocm is False:
        if given is not None:
            raise JaxSetupError("--rocm contradicts ~rocm", "drop one of them")
        return None
    rocm = named_rocm(given)
    # The machine that makes a bundle seldom has a ROCm, so that is no sign of what is wanted.
    if not rocm:
        raise JaxSetupError(
            "the bundle's ROCm is unknown", "give its version with --rocm, or ask for py-jax~rocm"
        )
    if not request.satisfies(rocm.version, wanted.versions.get("hip", ":")):
        raise JaxSetupError(f"^hip@{wanted.versions['hip']} is not {rocm}", "correct --rocm")
    return rocm


def _python(wanted: request.Request, given: str | None) -> str:
    if given is None:
        tag = Interpreter.at().tag
    else:
        tag = _values.python_tag(given) or Interpreter.at(_values.place(given)).tag
    # Its third number is unknown here, and is checked by the install.
    constraint = re.sub(r"=?(\d+\.\d+)[.\d]*", r"\1", wanted.versions.get("python", ":"))
    if not request.satisfies(tag.rstrip("t"), constraint):
        raise JaxSetupError(f"Python {tag} is not what {wanted.text} asks for", "correct --python")
    return tag


def run(args: argparse.Namespace) -> int:
    wanted = request.parse(" ".join(args.spec))
    python, rocm = _python(wanted, args.python), _rocm(wanted, args.rocm)
    site = Site(python, host_platform(), rocm, wanted.gpus, wanted.older_rocm)
    site = surveyed(dataclasses.replace(site, glibc=args.glibc), table.load())
    releases = select(wanted, site).releases
    progress(f"chose {releases[0]} for {rocm or 'the CPU'}, Python {python}")
    with files.locked(args.to):
        _bundling.gather(args.to, wanted.text, site, releases, with_spack=args.engine == "spack")
    folder = shlex.quote(str(args.to))
    print(f"Copy it over, and there run: python3 {folder}/spack-jax install --from {folder}")
    return 0
