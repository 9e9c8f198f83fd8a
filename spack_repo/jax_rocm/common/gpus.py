"""The names of AMD's GPUs: as people type them, and as targets such as `gfx90a:xnack-`."""

import re
from typing import Collection, List, Optional

from .errors import JaxSetupError
from .user_input import words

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


def parse_gpus(text: str, known: Optional[Collection[str]] = None) -> List[str]:
    """The targets in a list of AMD GPUs. With `known`, any other target is an error."""
    named = (word for word in words(text) if word.lower() != "none")
    return list(dict.fromkeys(_gpu(word, known) for word in named))


def bare_target(gpu: str) -> str:
    """Drop a target's features: `gfx90a` for `gfx90a:xnack-`."""
    return gpu.partition(":")[0]
