"""Ranges of versions, in words."""


def range_text(ranges: str) -> str:
    """`7.1 or newer` for `7.1:`."""
    return ", ".join(map(_one_range, ranges.split(",")))


def _one_range(text: str) -> str:
    low, _, high = text.partition(":")
    if not high:
        return f"{low} or newer" if low else "any"
    if not low:
        return f"up to {high}"
    if low.startswith(f"{high}."):
        return f"{low} to {high}.x"
    is_one_version = f"{high}.0".startswith(f"{low}.0")
    return high if is_one_version else f"{low} to {high}"
