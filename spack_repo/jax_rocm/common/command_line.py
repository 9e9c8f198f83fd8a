"""What the command lines share: their parser, and how they end."""

import argparse
import errno
import os
import sys
from typing import Callable, NoReturn

from .errors import NO_SPACE_CURE, JaxSetupError, without_secrets
from .messages import progress


class Parser(argparse.ArgumentParser):
    """Its complaints repeat what was typed, and end up in logs."""

    def error(self, message: str) -> NoReturn:
        super().error(without_secrets(message))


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
