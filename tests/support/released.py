"""What each release offered and wrote, as tests/manual/record_release.py recorded it."""

import json
import re

from support import HERE, tiny

#: A folder for each release, named for its commit.
RECORDS = [HERE.parent / "promises" / commit for commit in ["e7fc385"]]

#: Those whose JSON is recorded. They run with the recorded site table.
COMMANDS = [
    "versions --json --rocm=6.4.3 --python=3.10",
    "versions --json --rocm=7.2.0 --python=3.12 --amdgpu-target=gfx906",
    "versions --json --rocm=7.2.0 --python=3.12 --older-rocm",
    "matrix --jax=0.10.0,0.99.0 --rocm=7.2.0,10.0.0 --python=3.12,3.14t",
    "matrix --jax=0.9.2 --python=3.12",
]


def load(path):
    return json.loads(path.read_text())


def filled(path, places):
    """A recorded file's text, with this machine's paths in place of `@NAME@`."""
    return re.sub(r"@([A-Z_]+)@", lambda match: str(places[match[1]]), path.read_text())


def published_wheel(folder, version):
    """The same bytes on every machine, since nothing is compressed."""
    return tiny.wheel(folder, "jax", version, level=0)
