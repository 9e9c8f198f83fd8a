"""Takes apart a requirement as pip writes it, such as `etils[epath]>=1.7`."""

import re
from typing import List, Tuple


def split_requirement(requirement: str) -> Tuple[str, str]:
    """`numpy` and `>=2,<3` for `numpy>=2,<3`."""
    name = re.split("[<>=!~]", requirement)[0]
    return name, requirement[len(name) :]


def without_extras(name: str) -> str:
    """`etils` for `etils[epath,epy]`."""
    return name.partition("[")[0]


def extras_in(name: str) -> List[str]:
    """`epath` and `epy` for `etils[epath,epy]`."""
    listed = name.partition("[")[2].rstrip("]")
    return listed.split(",") if listed else []
