"""Faults that the user can mend, and how a command reports them."""

import errno
import os
import re
import sys
from typing import Callable

NO_SPACE_CURE = "free some space or use another disk, then run this again"

CLEAR_LINE = "\x1b[K"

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
        super().__init__(_without_secrets("\n  ".join([fault, *lines])))


def _without_secrets(text: str) -> str:
    return re.sub("|".join(_SECRETS), "****", text)


def _is_on_terminal() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def progress(message: str) -> None:
    # A download's count may be standing on this line.
    start = CLEAR_LINE if _is_on_terminal() else ""
    sys.stderr.write(f"{start}{_without_secrets(message)}\n")
    sys.stderr.flush()


def exit_status(command: Callable[[], int]) -> int:
    """Run a command, turning its faults into one message and no traceback."""
    try:
        status = command()
        sys.stdout.flush()
        return status
    except JaxSetupError as error:
        progress(f"error: {error}")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        cure = NO_SPACE_CURE if full else "check the path and its access, then run this again"
        place = f"{error.filename}: " if error.filename else ""
        progress(f"error: {place}{error.strerror or error}\n  {cure}")
    except KeyboardInterrupt:
        progress("interrupted")
        return 130
    return 1
