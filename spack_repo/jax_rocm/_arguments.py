"""What the command lines share."""

import argparse
from typing import NoReturn

from .errors import _without_secrets


class Parser(argparse.ArgumentParser):
    """Its complaints repeat what was typed, and end up in logs."""

    def error(self, message: str) -> NoReturn:
        super().error(_without_secrets(message))
