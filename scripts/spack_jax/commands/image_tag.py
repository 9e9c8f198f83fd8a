from __future__ import annotations

import argparse
import re
import time

from spack_repo.jax_rocm.errors import JaxSetupError, progress

from .. import tools

HELP = "print the build image's tag, which changes each month and with ROCm's repository"
EXAMPLE = "spack-jax image-tag --repo-url https://mirror.example.org/rocm/el8/7.2/main"

_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_MAX_BYTES = 1 << 20


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--repo-url", default="", metavar="URL", help="the RPM repository that holds repodata/")
    add("--override", default="", metavar="TAG", help="print this instead, unless it is empty")
    add("--timeout", type=float, default=30, metavar="SECONDS")


def _warn(cause: str) -> None:
    progress(f"warning: cannot use repomd.xml ({cause}), so the tag is the month alone")


def _revision(repository: str, timeout: float) -> str:
    from xml.etree import ElementTree

    try:
        tools.provide(tools.INDEX_TOOLS)
    except JaxSetupError as error:
        _warn(error.fault)
        return ""
    from .. import _http

    text, cause = "", "it has no revision"
    try:
        data = _http.read(f"{repository.rstrip('/')}/repodata/repomd.xml", timeout, _MAX_BYTES)
        text = ElementTree.fromstring(data).findtext("{*}revision", "")
    except _http.Failure as failure:
        cause = str(failure)
    except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
        cause = type(error).__name__
    revision = re.sub(r"[^\w.-]+", "-", text.strip(), flags=re.ASCII)[:100]
    if not revision:
        _warn(cause)
    return revision


def run(args: argparse.Namespace) -> int:
    if args.override:
        if not _TAG.fullmatch(args.override):
            raise JaxSetupError(
                f"{args.override!r} is not an image tag",
                "use up to 128 letters, digits, _, . and -",
            )
        print(args.override)
        return 0
    month = time.strftime("%Y%m", time.gmtime())
    revision = _revision(args.repo_url, args.timeout) if args.repo_url else ""
    print(f"{month}-{revision}" if revision else month)
    return 0
