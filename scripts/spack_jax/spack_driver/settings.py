"""Writes Spack's settings as YAML, in which a user's text stays text."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm.common import JaxSetupError, files

from ..host import home


def quoted(value: Any) -> str:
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
            yield f"{lead} {item if is_plain else quoted(item)}"
            continue
        lines = list(_yaml_lines(item))
        yield f"- {lines.pop(0)}" if key is None else lead
        yield from (f"  {line}" for line in lines)


def literal_path(path: object) -> str:
    """A path for Spack's settings, in which `$USER` is always a variable."""
    if "$" in str(path):
        raise JaxSetupError(
            f"{path} cannot stand in Spack's settings, where $ starts a variable",
            "move or mount it at a path without one",
        )
    return str(path)


def yaml_text(settings: dict[str, Any]) -> str:
    """Block YAML. A library would have to be fetched first, and `externals` works offline."""
    return "".join(f"{line}\n" for line in _yaml_lines(settings))


def write_scope(sections: dict[str, Any]) -> Path:
    """A folder of Spack settings, named for its contents."""
    folder = home.home_folder() / "scopes" / files.fingerprint(sections)
    folder.mkdir(parents=True, exist_ok=True)
    for name, settings in sections.items():
        # Spack reads a doubled colon as "in place of the defaults", and only after a bare key.
        files.write_text(folder / f"{name.rstrip(':')}.yaml", yaml_text({name: settings}))
    return folder
