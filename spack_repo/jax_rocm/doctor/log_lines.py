"""Picks the reason for a failure out of what JAX and the GPU's libraries printed."""

import re
from collections.abc import Iterable

#: XLA's log, in Abseil's format and in its own older one. The group is the severity.
_LOG_PREFIX = re.compile(r"^(?:\d{4}-\d\d-\d\d [\d:.]+: )?([IWEF])(?:\d{4} | )[^\]]*:\d+\] ")
#: The frames of Python's and of native stack traces.
_TRACE = re.compile(r"\s+(?!\s|what\(\))|Traceback |\*\*\* ")
#: XLA quotes the instruction that failed, at a length of hundreds of characters.
_INSTRUCTION = re.compile(r"%[\w.-]+ = .*[})]")

_LINES_AT_EACH_END = 3
_COLUMNS = 600


def pick(lines: Iterable[str]) -> list[str]:
    """The lines that may say why, each once. Of many, the first and the last few."""
    kept: dict[str, None] = {}
    for line in lines:
        logged = _LOG_PREFIX.match(line)
        if line.strip() and not _TRACE.match(line) and not (logged and logged[1] in "IW"):
            text = _INSTRUCTION.sub("[an instruction]", _LOG_PREFIX.sub("", line))
            kept[text.strip()[:_COLUMNS]] = None
    reasons = list(kept)
    del reasons[_LINES_AT_EACH_END:-_LINES_AT_EACH_END]
    return reasons
