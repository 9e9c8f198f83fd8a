"""Finds the `when=` under which a fact of some releases holds."""

from typing import Callable, Iterable, List, NamedTuple, Tuple, TypeVar

from ..common.lists import grouped
from ..common.projects import TOOLKIT_PACKAGES
from ..table.entries import Release
from .catalog import Catalog

T = TypeVar("T")


class Condition(NamedTuple):
    #: The part of a spec that is about the package itself.
    own: str
    #: The majors of its toolkit, such as `^hip@7`, if the fact does not hold for all.
    toolkit: str = ""

    def when(self, *more: str) -> str:
        return " ".join(filter(None, [self.own, *more, self.toolkit]))


def of_rows(
    catalog: Catalog, rows: Iterable[Tuple[str, Release]], facts: Callable[[Release], Iterable[T]]
) -> List[Tuple[T, Condition]]:
    """Each fact that some rows have, with its condition. A row comes with its version."""
    pairs = []
    for text, of_version in grouped(rows).items():
        majors = grouped((fact, row.project.major) for row in of_version for fact in facts(row))
        for fact, some in majors.items():
            toolkit = ""
            if len(set(some)) < len(of_version):
                listed = ",".join(map(str, sorted(set(some))))
                toolkit = f"^{TOOLKIT_PACKAGES[catalog.project.gpu]}@{listed}"
            pairs.append(((fact, toolkit), text))
    return [
        (fact, Condition(catalog.span(texts), toolkit))
        for (fact, toolkit), texts in grouped(pairs).items()
    ]


def of_wheels(
    catalog: Catalog, facts: Callable[[Release], Iterable[T]]
) -> List[Tuple[T, Condition]]:
    """The same, for facts that hold of the published wheels only."""
    rows = ((row.version, row) for row in catalog.rows if row.wheels)
    return [
        (fact, Condition(f"{condition.own} build_system=wheel", condition.toolkit))
        for fact, condition in of_rows(catalog, rows, facts)
    ]
