from __future__ import annotations

import argparse
import contextlib
import shlex
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, locks, progress
from spack_repo.jax_rocm.common.command_line import Parser
from spack_repo.jax_rocm.common.gpus import parse_gpus
from spack_repo.jax_rocm.doctor import kernel_driver
from spack_repo.jax_rocm.guard import hardware
from spack_repo.jax_rocm.rules.gpus import kernel_limits, known_targets
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.toolkit.discovery import open_toolkit
from spack_repo.jax_rocm.toolkit.kernels import kernel_targets

from ..bundle.manifest import COPY_AGAIN, MANIFEST, read_bundle
from ..rocm_fetch import archives, checksums, destination, download
from ..rocm_fetch.archives import Checksum

HELP = "unpack one of AMD's archives of ROCm into a folder, with no root"
EXAMPLE = "spack-jax rocm fetch 7.14.0 --amdgpu-target gfx942 --to /sw/rocm-7.14.0"


def add_archive_options(parser: Parser) -> None:
    """Add the options that `bundle` has too."""
    parser.path("--archive", "FILE", "ROCm's archive, if it is here")
    parser.value("--url", "URL", "a folder that mirrors AMD's archives", type=str.strip)
    parser.value("--sha256", "SHA256", "the archive's; required where none is on record")


def configure(parser: Parser) -> None:
    fetch = parser.command("fetch", HELP, EXAMPLE, "ACTION")
    fetch.value("version", "VERSION", "7.10 or newer", nargs="?")
    fetch.value("--amdgpu-target", "LIST", "your GPUs (default: this node's)", default="")
    fetch.path("--to", "DIR", "a new or empty folder", required=True)
    add_archive_options(fetch)
    fetch.path("--from", "DIR", "a bundle that has one", dest="bundle")
    kernel_driver.add_option(fetch)


def _file(args: argparse.Namespace) -> tuple[Path, Checksum | None]:
    """The archive that is here already, and what its checksum should be."""
    if args.bundle:
        path, sha256 = read_bundle(args.bundle).rocm_archive()
        return path, Checksum(sha256, MANIFEST, COPY_AGAIN)
    return args.archive, checksums.of_file(args.archive, args.sha256)


def _fill(args: argparse.Namespace, version: str | None, gpus: list[str]) -> None:
    if version and not args.archive and not args.bundle:
        archive = archives.for_gpus(version, gpus)
        path, url, checksum = None, archive.url(args.url), checksums.expected(archive, args.sha256)
    else:
        path, checksum = _file(args)
    with locks.locked(args.to), contextlib.ExitStack() as stack:
        if destination.has(args.to, checksum.sha256 if checksum else None):
            return progress(f"nothing to do: {args.to} has that archive's files")
        if path:
            sha256 = checksums.verify(path, checksum)
        else:
            path, sha256 = stack.enter_context(download.verified(url, checksum))
        destination.fill(args.to, path, sha256, version)


def run(args: argparse.Namespace) -> int:
    if not (args.version or args.archive or args.bundle):
        args.usage_error("give a VERSION, --archive or --from")
    if sum(map(bool, (args.archive, args.url, args.bundle))) > 1:
        args.usage_error("give only one of --archive, --url and --from")
    if args.to.exists() and not args.to.is_dir():
        raise JaxSetupError(f"{args.to} is a file", "name an empty or new folder with --to")
    version = archives.version_of(args.version) if args.version else None
    gpus = parse_gpus(args.amdgpu_target, known_targets(load_table())) or hardware.amd_gpus()
    driver = kernel_driver.find(args.driver)
    _fill(args, version, gpus)
    rocm = open_toolkit("rocm", [str(args.to)])
    if driver and (fault := driver.fault(rocm.version)):
        progress(f"warning: {'; '.join(fault)}")
    for limit in kernel_limits("0", kernel_targets(rocm), gpus)[:1]:
        progress(f"warning: {limit.fault}; use the archive for that GPU")
    print(f"{rocm}\nTo use it: spack-jax install py-jax --rocm {shlex.quote(str(args.to))}")
    return 0
