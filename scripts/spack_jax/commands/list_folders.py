import argparse
import json
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, progress
from spack_repo.jax_rocm.common.command_line import Parser

from ..folder import register
from ..folder.record import find_record
from ..host import home
from ..host.columns import columns

HELP = "list the install folders, with what each has and can go back to"
EXAMPLE = "spack-jax list"


def configure(parser: Parser) -> None:
    parser.flag("--json", "print JSON")


def _row(folder: Path) -> dict[str, str]:
    row = {"folder": str(folder), "has": "", "python": "", "engine": "", "before": ""}
    try:
        record = find_record(folder)
    except (OSError, JaxSetupError):
        return {**row, "has": "cannot be read"}
    if not record or not record.wheels:
        return {**row, "has": "nothing" if folder.exists() else "gone"}
    row.update(has=str(record), python=record.asked["python"].split("-")[0], engine=record.engine)
    return {**row, "before": str(record.before)} if record.before.wheels else row


def run(args: argparse.Namespace) -> int:
    rows = list(map(_row, register.known()))
    if args.json:
        print(json.dumps({"folders": rows}, indent=1))
    elif rows:
        heads = [name.upper() for name in rows[0]]
        print(columns([heads, *(list(row.values()) for row in rows)]))
    else:
        progress(f"{home.home_folder()} knows no install folder")
    return 0
