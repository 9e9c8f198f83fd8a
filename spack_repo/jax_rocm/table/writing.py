"""Writes a table as JSON, laid out so that a new file or release only adds lines."""

import json
from typing import Any, Iterable, Mapping

from .model import Table
from .schema import FORMAT


def _block(items: Iterable[str], indent: str, opening: str, closing: str) -> str:
    """One item to a line."""
    body = ",\n".join(f"{indent} {item}" for item in items)
    return f"{opening}\n{body}\n{indent}{closing}" if body else opening + closing


def _field(key: str, value: Any) -> str:
    if key == "files":
        text = _block(map(json.dumps, value), "   ", "[", "]")
    elif key == "failed":
        text = _block((_field(jax, error) for jax, error in value.items()), "   ", "{", "}")
    else:
        text = json.dumps(value)
    return f'"{key}": {text}'


def _rows(rows: Iterable[Mapping[str, Any]]) -> str:
    texts = (_block((_field(*item) for item in row.items()), "  ", "{", "}") for row in rows)
    return _block(texts, " ", "[", "]")


def table_text(table: Table) -> str:
    trees = (json.dumps(source.row) for source in table.sources)
    fields = [
        f'"format": {FORMAT}',
        f'"releases": {_rows(release.row for release in table.releases)}',
        f'"sources": {_block(trees, " ", "[", "]")}',
    ]
    if table.trials:
        fields.append(f'"trials": {_rows(trial._asdict() for trial in table.trials)}')
    return _block(fields, "", "{", "}") + "\n"
