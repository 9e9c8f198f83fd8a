"""Plain text for people."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from spack_repo.jax_rocm._words import range_text as range_text
from spack_repo.jax_rocm.errors import JaxSetupError


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join(lines)


def _quoted(value: Any) -> str:
    """JSON is YAML, but for characters such as U+0085, which YAML takes for a line end."""
    text = json.dumps(value, ensure_ascii=False)
    if re.search("[\ud800-\udfff]", text):
        raise JaxSetupError(
            f"{os.fsencode(value)!r} is not UTF-8, which Spack's settings must be",
            "rename that folder, or mount it under a plain name",
        )
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in text)


def _yaml_lines(value: Any) -> Iterator[str]:
    """A list's items have no key."""
    pairs = value.items() if isinstance(value, dict) else [(None, item) for item in value]
    for key, item in pairs:
        lead = "-" if key is None else f"{key}:"
        if not item or not isinstance(item, (dict, list)):
            is_plain = isinstance(item, str) and re.fullmatch(r"[a-z/][\w/.@=+~-]{5,}", item)
            yield f"{lead} {item if is_plain else _quoted(item)}"
            continue
        lines = list(_yaml_lines(item))
        yield f"- {lines.pop(0)}" if key is None else lead
        yield from (f"  {line}" for line in lines)


def _literal(path: object) -> str:
    """A path for Spack's settings, in which `$USER` is always a variable."""
    if "$" in str(path):
        raise JaxSetupError(
            f"{path} cannot stand in Spack's settings, where $ starts a variable",
            "move or mount it at a path without one",
        )
    return str(path)


def yaml(settings: dict[str, Any]) -> str:
    """Block YAML. A library would have to be fetched first, and `externals` works offline."""
    return "".join(f"{line}\n" for line in _yaml_lines(settings))
