"""What the command lines share: their parser, and how they end."""

import argparse
import errno
import os
import sys
from typing import Any, Callable, NoReturn

from . import user_input
from .errors import NO_SPACE_CURE, JaxSetupError, without_secrets
from .messages import progress


class Parser(argparse.ArgumentParser):
    """Adds arguments that are read as people type them. Each takes its help as `text`."""

    _commands: Any = None

    def command(self, name: str, text: str, example: str, metavar: str = "COMMAND") -> "Parser":
        if not self._commands:
            self._commands = self.add_subparsers(
                dest=metavar.lower(), metavar=metavar, required=True
            )
        more = {"description": text, "epilog": f"example: {example}", "allow_abbrev": False}
        command: Parser = self._commands.add_parser(name, help=text, **more)
        command.set_defaults(usage_error=command.error)
        return command

    def flag(self, name: str, text: str) -> None:
        self.add_argument(name, action="store_true", help=text)

    def value(self, name: str, metavar: str, text: str, **more: Any) -> None:
        self.add_argument(name, metavar=metavar, help=text, **{"type": user_input.clean, **more})

    def place(self, name: str, metavar: str, text: str, **more: Any) -> None:
        self.value(name, metavar, text, type=user_input.place, **more)

    def path(self, name: str, metavar: str, text: str, **more: Any) -> None:
        self.value(name, metavar, text, type=user_input.path, **more)

    def error(self, message: str) -> NoReturn:
        """Its complaints repeat what was typed, and end up in logs."""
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
