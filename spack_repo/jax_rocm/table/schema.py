"""The shape of a release table. Spack offers recipes no schema library."""

import re
from typing import Any, Callable, Dict

from ..common.errors import without_secrets
from ..common.ranges import specifier_range
from ..common.versions import is_normalized

FORMAT = 1
MAX_BYTES = 32 << 20

#: Raises Invalid unless the value, found at the given place, is right.
Check = Callable[[Any, str], None]


class Invalid(Exception):
    """Its arguments are the place and the cause."""


def _value(expected: str, accepts: Callable[[Any], object]) -> Check:
    def check(value: Any, place: str) -> None:
        if not accepts(value):
            raise Invalid(place, f"expected {expected}, found {without_secrets(repr(value)):.80}")

    return check


def _text(expected: str, pattern: str) -> Check:
    matches = re.compile(pattern, re.ASCII).fullmatch
    return _value(expected, lambda value: isinstance(value, str) and matches(value))


def _list(item: Check, least: int = 0) -> Check:
    whole = _value(
        "a list with entries" if least else "a list",
        lambda value: isinstance(value, list) and len(value) >= least,
    )

    def check(value: Any, place: str) -> None:
        whole(value, place)
        for index, entry in enumerate(value):
            item(entry, f"{place}[{index}]")

    return check


def _object(required: Dict[str, Check], **optional: Check) -> Check:
    fields = {**required, **optional}

    def check(value: Any, place: str) -> None:
        _value("an object", lambda value: isinstance(value, dict))(value, place or "its top")
        for key in required:
            if key not in value:
                raise Invalid(place or "its top", f'"{key}" is missing')
        for key, entry in value.items():
            if key not in fields:
                raise Invalid(place or "its top", f'"{key}" is not one of {", ".join(fields)}')
            fields[key](entry, f"{place}.{key}".lstrip("."))

    return check


def _mapping(key: Check, entry: Check) -> Check:
    def check(value: Any, place: str) -> None:
        _value("an object", lambda value: isinstance(value, dict))(value, place)
        for name, item in value.items():
            key(name, place)
            entry(item, f"{place}.{name}")

    return check


def _is_requirement(value: Any) -> bool:
    if not isinstance(value, list) or not all(isinstance(part, str) for part in value):
        return False
    if len(value) not in (2, 3):
        return False
    name, bounds, *pythons = value
    is_named = re.fullmatch(r"[\w.-]*\w(\[[\w-]+(,[\w-]+)*\])?", name, re.ASCII)
    if not is_named or not re.fullmatch(r"[\d.:,]*", "".join(pythons)):
        return False
    try:
        return bool(specifier_range(bounds))
    except ValueError:
        return False


_VERSION = _value("a version", lambda value: isinstance(value, str) and is_normalized(value))
_RELEASE_NUMBER = _text("a version such as 7.2.0", r"\d{1,4}(\.\d{1,9})+")
_SHA256 = _text("a SHA-256 in hex", "[0-9a-f]{64}")
_NAME = _text("a wheel's name", "[a-z0-9_]+")
_WORDS = _list(_text("a name", r"[\w.:+-]+"))
_LOCATION = _text("a URL or a folder", ".+")

_REQUIREMENTS = _list(_value('["name", "bounds"] and perhaps Pythons', _is_requirement))
_FILE = _object(
    {
        "path": _text("a relative path", r"(?!/)(?!(.*/)?\.\./).+"),
        "sha256": _SHA256,
        "size": _value("a size in bytes", lambda value: type(value) is int and value >= 0),
    }
)

_RELEASE = _object(
    {"name": _NAME, "version": _VERSION, "files": _list(_FILE, 1)},
    requires=_REQUIREMENTS,
    extras=_mapping(_text("an extra's name", "[a-z0-9-]+"), _REQUIREMENTS),
    pjrt=_VERSION,
    built_on=_RELEASE_NUMBER,
    links=_WORDS,
    opens=_WORDS,
    targets=_WORDS,
    root=_LOCATION,
)

_SOURCE = _object(
    {
        "version": _RELEASE_NUMBER,
        "repo": _text("owner/name", r"[\w.-]+/[\w.-]+"),
        "builds": _list(_text("jax, jaxlib, cuda or rocm", "jax|jaxlib|cuda|rocm"), 1),
        "bazel": _RELEASE_NUMBER,
        "pythons": _list(_text("a Python such as 3.12 or 3.14t", r"3\.\d+t?"), 1),
    },
    url=_LOCATION,
    sha256=_SHA256,
    git=_LOCATION,
    commit=_text("a whole commit hash", "[0-9a-f]{40}"),
)

_TRIAL = _object(
    {
        "name": _NAME,
        "version": _VERSION,
        "passed": _list(_RELEASE_NUMBER),
        "failed": _mapping(_RELEASE_NUMBER, _text("an error on one line", ".+")),
    }
)


def check_source(row: Any, place: str) -> None:
    _SOURCE(row, place)
    if not ({"url", "sha256"} <= set(row) or {"git", "commit"} <= set(row)):
        raise Invalid(place, 'it needs "url" and "sha256", or "git" and "commit"')


def validate(data: Any) -> None:
    number = _value(
        f"format {FORMAT} (a later one needs a newer spack-jax-rocm)",
        lambda value: type(value) is int and value == FORMAT,
    )
    if isinstance(data, dict) and "format" in data:
        number(data["format"], "format")
    required = {"format": number, "releases": _list(_RELEASE)}
    _object(required, sources=_list(check_source), trials=_list(_TRIAL))(data, "")
