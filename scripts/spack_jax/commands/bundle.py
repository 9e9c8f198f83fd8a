from __future__ import annotations

import argparse
import contextlib
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, locks, progress, user_input
from spack_repo.jax_rocm.common.command_line import Parser
from spack_repo.jax_rocm.common.ranges import within
from spack_repo.jax_rocm.common.versions import same_release
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.table.loading import load_table

from ..bundle import gathering
from ..bundle.manifest import MANIFEST
from ..host import new_folder
from ..host.interpreter import Interpreter, host_platform
from ..resolve.choice import select
from ..resolve.rocm import rocm_for
from ..resolve.site import surveyed
from ..resolve.spec import Request, parse_spec
from ..rocm_fetch import archives, checksums, download
from .rocm import add_archive_options

HELP = "gather all that `install --from` needs, for a machine with no network"
EXAMPLE = "spack-jax bundle py-jax+rocm --rocm 7.2.0 --python 3.12 --to jax-bundle"


def _glibc(text: str) -> str:
    if not re.fullmatch(r"2\.[0-9]{2}", user_input.clean(text)):
        raise argparse.ArgumentTypeError("give it as 2.28; `ldd --version` there prints it")
    return user_input.clean(text)


def configure(parser: Parser) -> None:
    parser.add_argument("spec", nargs="*", metavar="SPEC", help="as for install")
    parser.path("--to", "DIR", "a new or empty folder", required=True)
    text = "that machine's (default: $ROCM_PATH, /opt/rocm)"
    parser.value("--rocm", "DIR|VERSION", text, type=str)
    text = "that machine's (default: the one that runs this)"
    parser.value("--python", "EXE|X.Y", text, type=str)
    text = "the oldest that the wheels must run on (default: %(default)s, as on RHEL 8)"
    parser.value("--glibc", "X.Y", text, type=_glibc, default="2.28")
    text = "venv leaves Spack out; with spack, the default, either engine can install it"
    parser.add_argument("--engine", choices=("spack", "venv"), default="spack", help=text)
    text = "add AMD's archive of that ROCm, for the spec's amdgpu_target; the next three imply it"
    parser.flag("--with-rocm", text)
    add_archive_options(parser)


def _python(wanted: Request, given: str | None) -> str:
    if given is None:
        tag = Interpreter.at().tag
    else:
        tag = user_input.python_tag(given) or Interpreter.at(user_input.place(given)).tag
    # Its third number is unknown here, and is checked by the install.
    constraint = re.sub(r"=?(\d+\.\d+)[.\d]*", r"\1", wanted.versions.get("python", ":"))
    if not within(tag.rstrip("t"), constraint):
        raise JaxSetupError(f"Python {tag} is not what {wanted.text} asks for", "correct --python")
    return tag


@contextlib.contextmanager
def _rocm_archive(args: argparse.Namespace, site: Site) -> Iterator[Path | None]:
    if not (args.with_rocm or args.archive or args.url or args.sha256):
        yield None
    elif not site.rocm:
        raise JaxSetupError("a bundle for the CPU has no ROCm", "drop ~rocm, or ROCm's archive")
    elif args.archive:
        named = archives.named(args.archive.name)
        if named and not same_release(named.version, site.rocm.version):
            raise JaxSetupError(f"{args.archive.name} is not {site.rocm}", "correct --rocm")
        checksums.verify(args.archive, checksums.of_file(args.archive, args.sha256))
        yield args.archive
    else:
        archive = archives.for_gpus(archives.version_of(site.rocm.version), site.gpus)
        checksum = checksums.expected(archive, args.sha256)
        with download.verified(archive.url(args.url), checksum) as (path, _):
            yield path


def run(args: argparse.Namespace) -> int:
    wanted = parse_spec(" ".join(args.spec))
    python, rocm = _python(wanted, args.python), rocm_for(wanted, args.rocm, may_be_elsewhere=True)
    site = Site(python, host_platform(), rocm, wanted.gpus, wanted.older_rocm)
    site = surveyed(site._replace(glibc=args.glibc), load_table())
    releases = select(wanted, site).releases
    progress(f"chose {releases[0]} for {rocm or 'the CPU'}, Python {python}")
    with locks.locked(args.to):
        new_folder.settle(args.to, MANIFEST)
        new_folder.require_empty(args.to)
        with _rocm_archive(args, site) as archive:
            gathering.gather(args.to, wanted.text, site, releases, args.engine == "spack", archive)
    folder = shlex.quote(str(args.to))
    install = f"python3 {folder}/spack-jax install --from {folder}"
    if archive:
        unpack = f"python3 {folder}/spack-jax rocm fetch --from {folder} --to rocm"
        install = f"{unpack} && {install} --rocm rocm"
    print(f"Copy it over, and there run: {install}")
    return 0
