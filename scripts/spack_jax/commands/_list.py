from __future__ import annotations

import argparse
import json
from pathlib import Path

from spack_repo.jax_rocm.errors import JaxSetupError, progress

from .. import text, tools
from ..setup import _register, _state

HELP = "list the install folders, with what each has and can go back to"
EXAMPLE = "spack-jax list"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _row(folder: Path) -> dict[str, str]:
    row = {"folder": str(folder), "has": "", "python": "", "engine": "", "before": ""}
    try:
        state = _state.recorded(folder)
    except (OSError, JaxSetupError):
        return {**row, "has": "cannot be read"}
    if not state or not state.wheels:
        return {**row, "has": "nothing" if folder.exists() else "gone"}
    row.update(has=str(state), python=state.asked["python"].split("-")[0], engine=state.engine)
    return {**row, "before": str(state.before)} if state.before.wheels else row


def run(args: argparse.Namespace) -> int:
    rows = list(map(_row, _register.known()))
    if args.json:
        print(json.dumps({"folders": rows}, indent=1))
    elif rows:
        heads = [name.upper() for name in rows[0]]
        print(text.columns([heads, *(list(row.values()) for row in rows)]))
    else:
        progress(f"{tools.home()} knows no install folder")
    return 0
