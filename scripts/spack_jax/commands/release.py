import argparse

from spack_repo.jax_rocm.common import user_input
from spack_repo.jax_rocm.common.command_line import Parser
from spack_repo.jax_rocm.table.loading import SITE_VARIABLE

from ..host import tools

HELP = "grow the release table, or compare it with the index and the docs"
EXAMPLE = "spack-jax release add 0.12.1"


def _configure_add(add: Parser) -> None:
    what = add.add_mutually_exclusive_group().add_argument
    what("versions", type=user_input.clean, nargs="*", default=[], metavar="VERSION")
    what("--missing", action="store_true", help="all that `release check` lists")
    what("--wheelhouse", type=user_input.path, metavar="DIR", help="a folder of wheels")
    text = "an index or a flat page of wheels, such as AMD's, to read into a site's table: "
    add.value("--listing", "URL", f"{text}each VERSION, or all that it has")
    text = "in place of JAX's wheels, add and try another distribution, such as flax==0.12.8"
    add.value("--library", "REQUIREMENT", text, type=str, action="append", default=[])
    text = "take jax's source archive even if yanked, for a release that builtin offers"
    add.flag("--yanked-sdist", text)
    text = "the .bazelversion of the new source trees (default: that of the tree before)"
    add.value("--bazel", "BAZEL", text)


def _configure_source(source: Parser) -> None:
    source.value("version", "VERSION", "JAX's")
    source.value("--repo", "REPO", "on GitHub (default: %(default)s)", default="jax-ml/jax")
    source.value("--commit", "COMMIT", "cloned, unless there is a --tag", default="")
    source.value("--tag", "TAG", "fetched as an archive; needs --sha256")
    source.value("--sha256", "SHA256", "of the tag's archive", default="")
    source.value("--bazel", "BAZEL", "the tree's .bazelversion", required=True)
    source.value("--pythons", "LIST", "those with a lock file: 3.13,3.13t", required=True)
    source.value("--builds", "LIST", "default: %(default)s", default="jax,jaxlib,cuda,rocm")


def configure(parser: Parser) -> None:
    def action(name: str, text: str, words: str = "") -> Parser:
        return parser.command(name, text, f"spack-jax release {name} {words}", "ACTION")

    add = action("add", "add JAX releases from the index, or a site's own wheels", "0.12.1")
    _configure_add(add)
    check = action("check", "list what the table lacks, changed checksums and stale docs")
    words = "0.11.0 --commit $COMMIT --bazel 7.7.0 --pythons 3.12,3.13"
    source = action("add-source", "record a source tree that no wheel names, as a fork", words)
    _configure_source(source)
    trial = action("try", "run each library's trial on each JAX that it has not been tried on")
    for command in (add, check):
        command.value("--index-url", "URL", "the index (default: pip's)", type=str.strip)
        command.value("--timeout", "SECONDS", "default: %(default)s", type=float, default=60)
    text = f"the table to write (default: the last in ${SITE_VARIABLE}; else for --wheelhouse "
    text += "and --listing releases.json in DIR or here, else the repository's)"
    for command in (add, source, trial):
        command.path("--table", "FILE", text)


def run(args: argparse.Namespace) -> int:
    if args.action == "add":
        libraries, listing = args.library, args.listing
        if libraries and (args.versions or args.missing):
            args.usage_error("--library goes alone, or with --wheelhouse")
        if listing and (libraries or args.missing or args.wheelhouse or args.index_url):
            args.usage_error("--listing goes alone, or with VERSION")
        if not (libraries or listing or args.versions or args.missing or args.wheelhouse):
            args.usage_error("give a VERSION, --missing, --wheelhouse, --listing or --library")
    tools.provide(tools.INDEX_TOOLS)
    from ..release import actions, table_file, trying

    if args.action == "check":
        return actions.check(args.index_url, args.timeout)
    if args.action == "add-source":
        actions.add_source(args)
    elif args.action == "try":
        with table_file.opened(args.table) as (path, _):
            trying.run(path)
    elif args.listing:
        actions.add_listing(args.listing, args.versions, args.table, args.timeout)
    elif args.library:
        actions.add_libraries(args)
    elif args.wheelhouse:
        actions.add_wheelhouse(args.wheelhouse, args.table)
    else:
        actions.add_versions(args)
    return 0
