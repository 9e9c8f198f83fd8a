"""Reads one table file, and names the place of any fault in it."""

import json
import os
import pathlib
from typing import Any, Dict, Tuple

from ..common.errors import JaxSetupError
from ..common.wheel_names import misnaming, split_file_name
from .entries import Release, Source, Trial
from .model import Table
from .schema import MAX_BYTES, Invalid, validate
from .wheel_tags import wheel_slot

SITE_VARIABLE = "SPACK_JAX_RELEASES"


def _broken(path: str, place: str, cause: str) -> JaxSetupError:
    return JaxSetupError(
        f"the release table {path} is broken at {place}: {cause}",
        "mend it, or write it anew with `spack-jax release add`",
    )


def _parse(path: str) -> Any:
    try:
        with open(path, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise JaxSetupError(
            f"cannot read the release table {path}: {error.strerror}",
            f"correct {SITE_VARIABLE}, or write it with `spack-jax release add --wheelhouse`",
        ) from None
    if len(data) > MAX_BYTES:
        raise _broken(path, "its end", f"it is over the limit of {MAX_BYTES >> 20} MiB")
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise _broken(path, f"line {error.lineno}, column {error.colno}", error.msg) from None
    except (ValueError, RecursionError):
        raise _broken(path, "its start", "it is not JSON in UTF-8") from None


def _check_row(row: Dict[str, Any], place: str) -> None:
    """What the format's types cannot say: the row agrees with its files' names."""
    fault = misnaming(row["name"])
    if fault:
        raise Invalid(f"{place}.name", f"{row['name']!r} is not the name of a JAX wheel: {fault}")
    slots = set()
    for index, file in enumerate(row["files"]):
        name = file["path"].rpartition("/")[2]
        slot = "sdist" if name.endswith(".tar.gz") else wheel_slot(name)
        if not slot or split_file_name(name) != (row["name"], row["version"]):
            raise Invalid(f"{place}.files[{index}]", f"{name} is not a wheel of this release")
        if slot in slots:
            raise Invalid(f"{place}.files[{index}]", f"{name} repeats a Python and platform")
        slots.add(slot)


def read_table(path: str) -> Table:
    """One table file, checked."""
    data = _parse(path)
    releases: Dict[Tuple[str, str], Release] = {}
    try:
        validate(data)
        for index, row in enumerate(data["releases"]):
            _check_row(row, f"releases[{index}]")
            root = row.get("root", "")
            if root and "://" not in root:
                folder = os.path.join(os.path.dirname(os.path.realpath(path)), root)
                root = "file://" + pathlib.Path(os.path.normpath(folder)).as_posix()
            release = Release(row, root)
            if releases.setdefault((release.name, release.version), release) is not release:
                raise Invalid(f"releases[{index}]", f"{release} is listed twice")
    except Invalid as error:
        raise _broken(path, *error.args) from None
    sources = (Source(**row) for row in data.get("sources", ()))
    return Table(releases.values(), sources, (Trial(**row) for row in data.get("trials", ())))
