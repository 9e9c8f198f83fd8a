"""Tells the user what is going on, on stderr."""

import os
import sys

from .errors import without_secrets

CLEAR_LINE = "\x1b[K"


def is_on_terminal() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def progress(message: str) -> None:
    # A download's count may be standing on this line.
    start = CLEAR_LINE if is_on_terminal() else ""
    sys.stderr.write(f"{start}{without_secrets(message)}\n")
    sys.stderr.flush()
