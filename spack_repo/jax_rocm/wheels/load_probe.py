"""Loads libraries with every symbol bound. Run by `loader`, in a clean process.

Reads groups of paths as JSON and prints a line of JSON for each group. Each group gets a process
of its own, so that no library lives on what another group has loaded.
"""

import ctypes
import json
import os
import sys


def load(paths: list[str]) -> dict[str, object]:
    for path in paths:
        try:
            ctypes.CDLL(path, mode=os.RTLD_NOW | os.RTLD_LOCAL)
        except OSError as error:
            return {"library": path, "error": str(error)}
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        files = {line.split(maxsplit=5)[-1].rstrip("\n") for line in maps if ".so" in line}
    return {"library": paths[0], "mapped": sorted(files)}


def main() -> None:
    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # libraries may print as they load
    for group in json.load(sys.stdin):
        if os.fork() == 0:
            print(json.dumps(load(group)), file=report, flush=True)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.wait()[1])
        if status:
            error = f"loading it ended the process with status {status}"
            print(json.dumps({"library": group[0], "error": error}), file=report, flush=True)


if __name__ == "__main__":
    main()
