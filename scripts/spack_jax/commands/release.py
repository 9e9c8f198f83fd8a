import argparse

from spack_repo.jax_rocm.common import user_input
from spack_repo.jax_rocm.table.loading import SITE_VARIABLE

from ..host import tools

HELP = "grow the release table, or compare it with the index and the docs"
EXAMPLE = "spack-jax release add 0.12.1"


def configure(parser: argparse.ArgumentParser) -> None:
    choices = parser.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, text: str, example: str) -> argparse.ArgumentParser:
        return choices.add_parser(
            name, help=text, description=text, epilog=f"example: {example}", allow_abbrev=False
        )

    add = action(
        "add", "add releases from the index, or a site's wheels to its own table", EXAMPLE
    )
    what = add.add_mutually_exclusive_group()
    what.add_argument(
        "versions",
        type=user_input.clean,
        nargs="*",
        default=[],
        metavar="VERSION",
        help="JAX releases",
    )
    what.add_argument("--missing", action="store_true", help="all that `release check` lists")
    what.add_argument(
        "--wheelhouse", type=user_input.path, metavar="DIR", help="a folder of wheels"
    )
    add.add_argument(
        "--listing",
        type=user_input.clean,
        metavar="URL",
        help="an index or a flat page of wheels, such as AMD's, to read into a site's table: "
        "each VERSION, or all that it has",
    )
    add.add_argument(
        "--library",
        action="append",
        default=[],
        dest="libraries",
        metavar="REQUIREMENT",
        help="in place of JAX's wheels, those of another distribution, such as flax==0.12.8, "
        "which is then tried on each JAX",
    )
    add.set_defaults(usage_error=add.error)
    add.add_argument(
        "--yanked-sdist",
        action="store_true",
        help="take jax's source archive even if yanked, for a release that builtin offers",
    )
    add.add_argument(
        "--bazel",
        type=user_input.clean,
        help="the .bazelversion of the new source trees (default: that of the tree before)",
    )
    check = action(
        "check",
        "list what the index has and the table lacks, changed checksums and stale docs",
        "spack-jax release check",
    )
    for command in (add, check):
        command.add_argument(
            "--index-url", type=str.strip, metavar="URL", help="the index (default: pip's)"
        )
        command.add_argument("--timeout", type=float, default=60, metavar="SECONDS")
    source = action(
        "add-source",
        "record a source tree that no wheel names, such as a fork",
        "spack-jax release add-source 0.11.0 --commit $COMMIT --bazel 7.7.0 --pythons 3.12,3.13",
    )
    source.add_argument("version", type=user_input.clean, metavar="VERSION")
    source.add_argument(
        "--repo",
        type=user_input.clean,
        default="jax-ml/jax",
        help="on GitHub (default: %(default)s)",
    )
    source.add_argument(
        "--commit", type=user_input.clean, default="", help="cloned, unless there is a --tag"
    )
    source.add_argument(
        "--tag", type=user_input.clean, help="fetched as an archive; needs --sha256"
    )
    source.add_argument("--sha256", type=user_input.clean, default="", help="of the tag's archive")
    source.add_argument(
        "--bazel", type=user_input.clean, required=True, help="the tree's .bazelversion"
    )
    source.add_argument("--pythons", required=True, help="those with a lock file: 3.13,3.13t")
    source.add_argument("--builds", default="jax,jaxlib,cuda,rocm", help="default: %(default)s")
    trial = action(
        "try",
        "run each library's trial on each JAX that it has not been tried on",
        "spack-jax release try",
    )
    for command in (add, source, trial):
        command.add_argument(
            "--table",
            type=user_input.path,
            metavar="FILE",
            help=f"the table to write (default: the last in ${SITE_VARIABLE}; else for "
            "--wheelhouse and --listing releases.json in DIR or here, else the repository's)",
        )


def run(args: argparse.Namespace) -> int:
    if args.action == "add":
        libraries, listing = args.libraries, args.listing
        if libraries and (args.versions or args.missing):
            args.usage_error("--library goes alone, or with --wheelhouse")
        if listing and (libraries or args.missing or args.wheelhouse or args.index_url):
            args.usage_error("--listing goes alone, or with VERSION")
        if not (libraries or listing or args.versions or args.missing or args.wheelhouse):
            args.usage_error("give a VERSION, --missing, --wheelhouse, --listing or --library")
    tools.provide(tools.INDEX_TOOLS)
    from ..release import actions, trying

    if args.action == "check":
        return actions.check(args.index_url, args.timeout)
    if args.action == "add-source":
        actions.add_source(args)
    elif args.action == "try":
        trying.complete(args.table)
    elif args.listing:
        actions.add_listing(args.listing, args.versions, args.table, args.timeout)
    elif args.libraries:
        actions.add_libraries(args)
    elif args.wheelhouse:
        actions.add_wheelhouse(args.wheelhouse, args.table)
    else:
        actions.add_versions(args)
    return 0
