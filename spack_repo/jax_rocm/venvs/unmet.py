"""Prints, as JSON, the requirements that some distributions do not meet: [by, name, requirement].

It runs as a script under a Python that has pip, so it needs no network and evaluates each marker
for that Python. Its input is JSON too: .dist-info folders, and requirements that nobody states.
"""

import contextlib
import importlib.metadata
import json
import sys

from pip._vendor.packaging.requirements import Requirement
from pip._vendor.packaging.utils import canonicalize_name


def main() -> None:
    folders, wanted = json.load(sys.stdin)
    found = {name: importlib.metadata.Distribution.at(path) for name, path in folders.items()}
    needs = [(by, text) for by, each in found.items() for text in each.requires or ()]
    unmet = []
    for by, text in [*needs, *(("", text) for text in wanted)]:
        with contextlib.suppress(ValueError, TypeError):  # pip ignores broken metadata too
            need = Requirement(text)
            name = canonicalize_name(need.name).replace("-", "_")
            if need.marker and not need.marker.evaluate({"extra": ""}):
                continue
            if name not in found or not need.specifier.contains(found[name].version, True):
                unmet.append([by, name, f"{need.name}{need.specifier}"])
    print(json.dumps(unmet))


if __name__ == "__main__":
    main()
