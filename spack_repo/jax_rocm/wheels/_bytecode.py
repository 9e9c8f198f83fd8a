"""Compiles bytecode at install time, since the users of a shared store cannot."""

from __future__ import annotations

import errno
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

#: A build cache drops file times, which would make timestamped bytecode stale for good. As for
#: pip, a file that this Python cannot parse is no fault.
_COMPILE = """
import py_compile, sys
for path in sys.argv[1:]:
    try:
        py_compile.compile(
            path, quiet=2, invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH
        )
    except OSError as error:
        sys.exit(error.errno)
"""

_FILES_FOR_A_PROCESS = 60
_PROCESSES = min(os.cpu_count() or 1, 4)


def compile_files(site: Path, sources: Sequence[Path]) -> None:
    names = [str(path.relative_to(site)) for path in sources]

    def compile_from(start: int) -> None:
        batch = names[start : start + _FILES_FOR_A_PROCESS]
        command = [sys.executable, "-I", "-S", "-W", "ignore", "-c", _COMPILE, *batch]
        status = subprocess.call(command, cwd=site)
        if status in (errno.ENOSPC, errno.EDQUOT):
            raise OSError(status, os.strerror(status))

    with ThreadPoolExecutor(_PROCESSES) as pool:
        list(pool.map(compile_from, range(0, len(names), _FILES_FOR_A_PROCESS)))
