"""Faults that the user can mend, and how a command reports them."""

import errno
import os
import sys
from typing import Callable


class JaxSetupError(Exception):
    """The message's first line names the fault; the others give its cause and its cure."""

    def __init__(self, fault: str, *details: str) -> None:
        self.fault, self.details = fault, details
        lines = [line for detail in details for line in detail.splitlines()]
        super().__init__("\n  ".join([fault, *lines]))


def progress(message: str) -> None:
    sys.stderr.write(message + "\n")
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
        cure = "free some space or use another disk" if full else "check the path and its access"
        place = f"{error.filename}: " if error.filename else ""
        progress(f"error: {place}{error.strerror or error}\n  {cure}, then run this again")
    except KeyboardInterrupt:
        progress("interrupted")
        return 130
    return 1
