"""Picks the lines of a failed build's log that say why."""

import collections
import re
from pathlib import Path
from typing import Deque, List

#: A line that says why a build failed: Bazel's own, its rules', a compiler's or a shell's.
_CAUSE = re.compile(r"^ERROR:|^Error in |\berror: |: (command )?not found$")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_SHOWN_CAUSES, _SHOWN_COLUMNS = 12, 400


def failure_lines(log: Path, start: int) -> List[str]:
    """The errors of the command that begins at an offset, or else its last words.

    build.py ends with a traceback that says only that Bazel failed.
    """
    found: List[str] = []
    last: Deque[str] = collections.deque(maxlen=5)
    with log.open(encoding="utf-8", errors="replace") as stream:
        stream.seek(start)
        next(stream)  # the command itself
        for raw in stream:
            line = _COLOUR.sub("", raw).rstrip()
            shown = line[:_SHOWN_COLUMNS]
            last.append(shown)
            if _CAUSE.search(line) and shown not in found and len(found) < _SHOWN_CAUSES:
                found.append(shown)
    return found or list(last)
