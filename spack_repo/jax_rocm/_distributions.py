"""The names of Python distributions, JAX's or any other."""

import re
from typing import List, Tuple

from .naming import Project, normalize, parse_name


def canonical(name: str) -> str:
    """As the package index and Spack spell it: `ml-dtypes` for `ML_Dtypes`."""
    return normalize(name).replace("_", "-")


def project_of(name: str) -> Project:
    """What a wheel's name says. One that is no part of JAX is a kind of its own, as `flax` is."""
    return parse_name(name) or Project(canonical(name))


def is_library(project: Project) -> bool:
    """Whether it is no part of JAX."""
    return not project.gpu and not parse_name(project.kind)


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
