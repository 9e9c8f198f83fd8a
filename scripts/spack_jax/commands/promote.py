import argparse
import json

from spack_repo.jax_rocm.common import JaxSetupError, locks, progress
from spack_repo.jax_rocm.common.command_line import Parser

from ..host import home, tools

HELP = "check built wheels and publish them as a static index that pip can read"
EXAMPLE = "spack-jax promote wheelhouse --to /srv/www/jax"


def configure(parser: Parser) -> None:
    parser.path("wheelhouse", "WHEELHOUSE", "a folder of wheels, at any depth")
    parser.path("--to", "DIR", "the index; it only ever grows", required=True)
    parser.flag("--repair", "publish a fit copy of each wheel that is unfit for an index")
    parser.flag("--dry-run", "sort and check, but publish nothing")
    parser.flag("--json", "print JSON")


def run(args: argparse.Namespace) -> int:
    tools.provide(tools.WHEEL_TOOLS)
    from ..release import publish

    if args.to.resolve() in (args.wheelhouse.resolve(), *args.wheelhouse.resolve().parents):
        raise JaxSetupError(
            f"{args.wheelhouse} lies in the index", "name another folder with --to"
        )
    sorting = publish.sort(args.wheelhouse, args.to)
    for name, reason in sorting.unknown.items():
        progress(f"unknown {name}: {reason}")
    if not sorting.promote and not sorting.sources:
        raise JaxSetupError(
            f"{args.wheelhouse} holds no wheel to promote", "check the build's log"
        )
    with home.scratch() as scratch, locks.locked(args.to):
        if args.repair:
            sorting.promote = publish.repaired(sorting.promote, args.to, scratch)
        publish.check(sorting.promote, args.to, scratch, sorting.sources)
        if not args.dry_run:
            publish.publish(sorting.promote, args.to, sorting.sources)
    names = [wheel.path.name for wheel in sorting.promote]
    names += [path.name for path in sorting.sources]
    if args.json:
        print(json.dumps({"promote": names, "unknown": list(sorting.unknown)}, indent=1))
    else:
        print("\n".join(f"promote {name}" for name in names))
    return 0
