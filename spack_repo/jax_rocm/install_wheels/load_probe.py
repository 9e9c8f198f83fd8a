"""Loads libraries with every symbol bound. Run by `loader`, in a process of its own.

Reads a request as JSON: modules to import, libraries to load `first`, libraries whose symbols are
`shared` with all later ones, and `groups` of paths.
Prints a line of JSON for each group. Each group gets a process of its own, so that no library
lives on what another group has loaded.
"""

import contextlib
import ctypes
import importlib
import json
import os
import sys


def load(paths: list[str], scope: int = os.RTLD_LOCAL) -> dict[str, object]:
    for path in paths:
        try:
            ctypes.CDLL(path, mode=os.RTLD_NOW | scope)
        except OSError as error:
            return {"library": path, "error": str(error)}
    return {"library": paths[0], "mapped": sorted(mapped())}


def mapped() -> set[str]:
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        return {line.split(maxsplit=5)[-1].rstrip("\n") for line in maps if ".so" in line}


def main() -> None:
    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # libraries may print as they load
    request = json.load(sys.stdin)
    for module in request["imports"]:
        with contextlib.suppress(Exception):  # only what it has loaded matters here
            importlib.import_module(module)
    for path in request["first"]:
        load([path])
    for path in request["shared"]:
        load([path], os.RTLD_GLOBAL)
    for group in request["groups"]:
        if os.fork() == 0:
            print(json.dumps(load(group)), file=report, flush=True)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.wait()[1])
        if status:
            error = f"loading it ended the process with status {status}"
            print(json.dumps({"library": group[0], "error": error}), file=report, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
