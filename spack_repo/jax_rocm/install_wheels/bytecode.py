"""Compiles bytecode at install time, since the users of a shared store cannot."""

import errno
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..common.collector import collecting_less

#: With hashes in place of dates, each import would read the source too. As for pip, a file that
#: this Python cannot parse is no fault. It gives way to unpacking, which cannot be shared out.
_COMPILE = """
import os, py_compile, sys
if os.name == "posix":
    os.nice(10)
for path in sys.stdin.buffer.read().split(b"\\0"):
    try:
        py_compile.compile(
            os.path.relpath(os.fsdecode(path)),
            quiet=2,
            invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP,
        )
    except OSError as error:
        sys.exit(error.errno)
"""

#: That much source takes ten times as long to compile as a process takes to start.
_BYTES_FOR_A_PROCESS = 2 << 20
_PROCESSES = min(os.cpu_count() or 1, 4)


def _date(sources: Sequence[Path]) -> None:
    """Apply SOURCE_DATE_EPOCH. The time of access stays fresh, since sites purge by it."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "")
    if epoch.isdecimal():
        now = time.time()
        for path in sources:
            os.utime(path, (now, min(int(epoch), now)))


def compile_files(site: Path, sources: Sequence[Path]) -> None:
    """All but a package's own tests. No job imports them, and they are two fifths of SciPy."""
    _date(sources)
    depth = len(site.parts)
    wanted = (path for path in sources if "tests" not in path.parts[depth + 1 :])
    sizes = {os.fsencode(path): path.stat().st_size for path in wanted}
    names = sorted(sizes, key=sizes.__getitem__)
    count = min(_PROCESSES, len(names), 1 + sum(sizes.values()) // _BYTES_FOR_A_PROCESS)

    def compile_share(number: int) -> None:
        command = [sys.executable, "-I", "-S", "-W", "ignore", *collecting_less(_COMPILE)]
        share = b"\0".join(names[number::count])
        status = subprocess.run(command, cwd=site, input=share).returncode
        if status in (errno.ENOSPC, errno.EDQUOT):
            raise OSError(status, os.strerror(status))

    with ThreadPoolExecutor(_PROCESSES) as pool:
        list(pool.map(compile_share, range(count)))
