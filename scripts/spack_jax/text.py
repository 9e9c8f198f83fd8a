"""Plain text for people."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from spack_repo.jax_rocm._words import range_text as range_text


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join(lines)


def _yaml_lines(value: Any) -> Iterator[str]:
    """A list's items have no key."""
    pairs = value.items() if isinstance(value, dict) else [(None, item) for item in value]
    for key, item in pairs:
        lead = "-" if key is None else f"{key}:"
        if not item or not isinstance(item, (dict, list)):
            is_plain = isinstance(item, str) and re.fullmatch(r"[a-z/][\w/.@=+~-]{5,}", item)
            yield f"{lead} {item if is_plain else json.dumps(item, ensure_ascii=False)}"
            continue
        lines = list(_yaml_lines(item))
        yield f"- {lines.pop(0)}" if key is None else lead
        yield from (f"  {line}" for line in lines)


def yaml(settings: dict[str, Any]) -> str:
    """Block YAML. A library would have to be fetched first, and `externals` works offline."""
    return "".join(f"{line}\n" for line in _yaml_lines(settings))
