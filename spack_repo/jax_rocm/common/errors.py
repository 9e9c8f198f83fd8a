"""Faults that the user can mend."""

import re
from typing import Tuple

NO_SPACE_CURE = "free some space or use another disk, then run this again"

#: What stands before a host's `@`. When in doubt these hide too much.
_SECRETS = (
    # https://user:any text@host, though not a host with a port and a path
    r"(?<=://)[^/\s:@]+:(?!\s|[0-9]+/).*(?=@)",
    # https://token@host
    r"(?<=://)\S+(?=@)",
    # user:password@host. In a spec a colon follows an `@`.
    r"(?<![^\s'\"=(])[\w.%+-]+:(?!//)\S+(?=@[\w\[])",
)


class JaxSetupError(Exception):
    """The message's first line names the fault; the others give its cause and its cure."""

    def __init__(self, fault: str, *details: str) -> None:
        self.fault, self.details = fault, details
        lines = [line for detail in details for line in detail.splitlines()]
        super().__init__(without_secrets("\n  ".join([fault, *lines])))


def without_secrets(text: str) -> str:
    return re.sub("|".join(_SECRETS), "****", text)


Fault = Tuple[str, str]
