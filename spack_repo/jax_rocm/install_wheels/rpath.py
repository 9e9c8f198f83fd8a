"""Gives a wheel's libraries a new search path, and keeps the way to each other."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from .elf import Library

_ORIGIN = re.compile(r"\$(ORIGIN|\{ORIGIN\})(/|$)")


def _relative_entries(library: Library) -> list[Path]:
    """The folders that its `$ORIGIN` entries lead to."""
    entries = (entry for entry in library.search_path if _ORIGIN.match(entry))
    return [Path(os.path.normpath(library.path.parent / _ORIGIN.sub("", e))) for e in entries]


def rewrite(libraries: Sequence[Library], folders: Sequence[str]) -> None:
    """Each searches the wheel's own folders, then `folders`, and nothing else.

    An entry that leaves the wheel goes, or a ROCm that pip has put beside it would be used.
    """
    homes = {library.path.name: library.path.parent for library in libraries}
    inside = {library.path.parent for library in libraries}
    for library in libraries:
        here = library.path.parent
        own = [folder for folder in _relative_entries(library) if folder in inside]
        own += [homes[name] for name in library.needed if name in homes]
        entries = [f"$ORIGIN/{os.path.relpath(folder, here)}" for folder in own if folder != here]
        library.set_rpath(list(dict.fromkeys(["$ORIGIN", *entries, *folders])))
