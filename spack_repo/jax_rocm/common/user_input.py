"""Reads values as people type and paste them. Every command reads them through this."""

import errno
import os
import re
from pathlib import Path
from typing import List, Optional

from .errors import JaxSetupError

#: What a pasted value brings along besides white space: a byte order mark, a zero-width space.
_INVISIBLE = "\ufeff\u200b"
_QUOTES = "\"'\u2018\u2019\u201c\u201d"


def clean(text: str) -> str:
    """Without quotes and invisible characters, and with one plain space between words."""
    return " ".join(re.sub(f"[{_INVISIBLE}{_QUOTES}]", "", text).split())


def words(text: str) -> List[str]:
    """The items of a list, each once. Commas, semicolons and white space all separate them."""
    return list(dict.fromkeys(re.sub("[,;]", " ", clean(text)).split()))


def place(text: str) -> str:
    """A file or folder. No shell expands the `~` of `--dir=~/x`, nor that of a quoted variable."""
    if not os.path.lexists(text):
        text = os.path.expanduser(text.strip().strip(_INVISIBLE))
    try:
        os.stat(text)
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise JaxSetupError(
                f"{text} is a loop of symbolic links", "mend the link, or name another path"
            ) from None
    return text


def path(text: str) -> Path:
    return Path(place(text))


def python_tag(text: str) -> Optional[str]:
    """`3.12` for `3.12.4`, and `3.14t` for a free-threaded build. None for any other text."""
    match = re.fullmatch(r"(3\.[0-9]{1,3})(?:\.[0-9]+)?(t?)", clean(text).lower())
    return "".join(match.groups()) if match else None
