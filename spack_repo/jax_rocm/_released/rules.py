"""The rules' answers in their earlier forms."""

from typing import Iterable, List, NamedTuple, Optional

from ..fit._gpus import target_limits
from ..fit._limit import Limit
from ..fit._toolkits import toolkit_limits
from ..fit._wheels import beyond_pjrt
from ..table import Release, Table


class RocmLimit(NamedTuple):
    rocm: str
    reason: str
    soft: bool = False


def _converted(limits: Iterable[Limit]) -> List[RocmLimit]:
    return [RocmLimit(x.bound.toolkit, str(x), x.bound.unless_older_rocm) for x in limits]


def rocm_limits(table: Table, release: Release) -> List[RocmLimit]:
    return _converted(toolkit_limits(table, release))


def further_limits(table: Table, release: Release) -> List[RocmLimit]:
    return _converted(beyond_pjrt(table, release, toolkit_limits(table, release)))


def missing_target(what: str, targets: List[str], gpu: str) -> Optional[str]:
    return next(map(str, target_limits(what, targets, [gpu])), None)
