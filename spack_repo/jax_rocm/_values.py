"""Reads values as people type and paste them. Every command reads them through this."""

import errno
import os
import re
from pathlib import Path
from typing import Collection, List, Optional

from .errors import JaxSetupError

#: What a pasted value brings along besides white space: a byte order mark, a zero-width space.
_INVISIBLE = "\ufeff\u200b"
_QUOTES = "\"'\u2018\u2019\u201c\u201d"

#: AMD's data centre GPUs, by the target that each runs.
_PRODUCTS = {
    "gfx906": "mi50 mi60",
    "gfx908": "mi100",
    "gfx90a": "mi210 mi250 mi250x",
    "gfx942": "mi300 mi300a mi300x mi308x mi325x",
    "gfx950": "mi350x mi355x",
}
_TARGET_OF = {name: target for target, names in _PRODUCTS.items() for name in names.split()}
_TARGET = re.compile(r"(gfx[0-9][0-9a-z-]+)((?::(?:sramecc|xnack)[+-]?)*)")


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


def _gpu(word: str, known: Optional[Collection[str]]) -> str:
    match = _TARGET.fullmatch(_TARGET_OF.get(word.lower(), word.lower()))
    if not match or (known is not None and match.group(1) not in known):
        raise JaxSetupError(
            f"{word!r} is no AMD GPU that this knows",
            "name its target, such as gfx90a or gfx942, or an Instinct model, such as MI300X",
            "on a GPU node, `rocminfo | grep gfx` prints the target",
        )
    # Spack's targets have xnack and not sramecc. Code is built for either setting of both.
    return match.group(1) + "".join(re.findall(":xnack[+-]", match.group(2))[:1])


def gpus(text: str, known: Optional[Collection[str]] = None) -> List[str]:
    """The targets in a list of AMD GPUs. With `known`, any other target is an error."""
    named = (word for word in words(text) if word.lower() != "none")
    return list(dict.fromkeys(_gpu(word, known) for word in named))
