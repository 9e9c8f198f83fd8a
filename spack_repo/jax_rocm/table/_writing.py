"""Writes a table as JSON, laid out so that a new file or release only adds lines."""

import json
from typing import Any, Iterable

from ..table_format import FORMAT
from ._table import Table


def _block(items: Iterable[str], indent: str, opening: str, closing: str) -> str:
    """One item to a line."""
    body = ",\n".join(f"{indent} {item}" for item in items)
    return f"{opening}\n{body}\n{indent}{closing}" if body else opening + closing


def _field(key: str, value: Any) -> str:
    text = _block(map(json.dumps, value), "   ", "[", "]") if key == "files" else json.dumps(value)
    return f'"{key}": {text}'


def dumps(table: Table) -> str:
    rows = (
        _block((_field(key, value) for key, value in release.row.items()), "  ", "{", "}")
        for release in table.releases
    )
    trees = (json.dumps(source.row) for source in table.sources)
    fields = [
        f'"format": {FORMAT}',
        f'"releases": {_block(rows, " ", "[", "]")}',
        f'"sources": {_block(trees, " ", "[", "]")}',
    ]
    return _block(fields, "", "{", "}") + "\n"
