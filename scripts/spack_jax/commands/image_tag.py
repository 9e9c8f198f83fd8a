import argparse
import re
import time

from spack_repo.jax_rocm.common import JaxSetupError

from ..release.image_tag import repository_revision

HELP = "print the build image's tag, which changes each month and with ROCm's repository"
EXAMPLE = "spack-jax image-tag --repo-url https://mirror.example.org/rocm/el8/7.2/main"

_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--repo-url", default="", metavar="URL", help="the RPM repository that holds repodata/")
    add("--override", default="", metavar="TAG", help="print this instead, unless it is empty")
    add("--timeout", type=float, default=30, metavar="SECONDS")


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
    revision = repository_revision(args.repo_url, args.timeout) if args.repo_url else ""
    print(f"{month}-{revision}" if revision else month)
    return 0
