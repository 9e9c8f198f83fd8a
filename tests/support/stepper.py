"""Runs a script, and does something before one of its steps: stepper.py FAULT NUMBER SCRIPT...

A step is any call that writes to a disk or starts a program. FAULT is `kill`, `fail` or
`interrupt`. With `pause`, each step prints a line and waits for one, so that a test can see what
a kill at that moment would leave.
"""

import errno
import os
import re
import runpy
import signal
import sys
import threading

_, fault, number, *sys.argv = sys.argv
_WRITES = ("os.rename", "os.symlink", "os.link", "os.remove", "os.rmdir", "os.chmod", "os.utime")
#: A new generation has thousands of files here, and nothing leads to it before the switch.
_BULK = re.compile(r"/\.spack-jax/\d+/(lib/[^/]+/site-packages/[^/]+/|share/spack-jax/code/)")
_lock, _steps = threading.Lock(), 0


def _is_step(event, arguments):
    if event in ("open", "os.mkdir", "os.utime") and _BULK.search(str(arguments[0])):
        return False
    if event == "open":
        path, _, flags = arguments
        is_writing = flags & (os.O_WRONLY | os.O_RDWR)
        return is_writing and not isinstance(path, int) and os.fspath(path) != os.devnull
    if event == "os.mkdir":
        return not os.path.exists(arguments[0])
    # Emptying a folder that is being removed is one step, however many files it holds.
    if event in ("os.remove", "os.rmdir") and arguments[1] not in (None, -1):
        return False
    return event in (*_WRITES, "subprocess.Popen", "ctypes.dlsym")


def _before(event, arguments):
    global _steps
    if not _is_step(event, arguments):
        return
    with _lock:
        _steps += 1
        if fault == "pause":
            print(f"step {event} {str(arguments[:2])[:200]!r}", flush=True)
            sys.stdin.readline()
        elif _steps == int(number):
            print(f"{fault} at {event} {arguments[:2]}", file=sys.stderr, flush=True)
            if fault == "kill":
                os.killpg(0, signal.SIGKILL)
            if fault == "fail":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            signal.raise_signal(signal.SIGINT)


sys.dont_write_bytecode = True
sys.path[0] = os.path.dirname(sys.argv[0])
sys.addaudithook(_before)
runpy.run_path(sys.argv[0], run_name="__main__")
