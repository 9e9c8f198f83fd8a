from __future__ import annotations

import argparse
import re
import time

from spack_repo.jax_rocm.errors import JaxSetupError, progress

HELP = "print the build image's tag, which changes each month and with ROCm's repository"
EXAMPLE = "spack-jax image-tag --repo-url https://mirror.example.org/rocm/el8/7.2/main"

_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_MAX_BYTES = 1 << 20


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--repo-url", default="", metavar="URL", help="the RPM repository that holds repodata/")
    add("--override", default="", metavar="TAG", help="print this instead, unless it is empty")
    add("--timeout", type=float, default=30, metavar="SECONDS")


def _revision(repository: str, timeout: float) -> str:
    import urllib.request
    from http.client import HTTPException
    from xml.etree import ElementTree

    try:
        url = f"{repository.rstrip('/')}/repodata/repomd.xml"
        with urllib.request.urlopen(url, timeout=timeout) as stream:
            text = ElementTree.fromstring(stream.read(_MAX_BYTES)).findtext("{*}revision", "")
        cause = "it has no revision"
    except (OSError, ValueError, LookupError, HTTPException, ElementTree.ParseError) as error:
        # The error's own text could repeat a password from the URL.
        text, cause = "", f"{type(error).__name__} {getattr(error, 'code', '')}".strip()
    revision = re.sub(r"[^\w.-]+", "-", text.strip(), flags=re.ASCII)[:100]
    if not revision:
        progress(f"warning: cannot use repomd.xml ({cause}), so the tag is the month alone")
    return revision


def run(args: argparse.Namespace) -> int:
    if args.override and not _TAG.fullmatch(args.override):
        raise JaxSetupError(
            f"{args.override!r} is not an image tag", "use up to 128 letters, digits, _, . and -"
        )
    revision = (
        _revision(args.repo_url, args.timeout) if args.repo_url and not args.override else ""
    )
    print(args.override or time.strftime("%Y%m", time.gmtime()) + (revision and f"-{revision}"))
    return 0
