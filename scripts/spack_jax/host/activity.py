"""Signs of life: a line now and then in a log, and on a terminal one that is redrawn."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator

from spack_repo.jax_rocm.common.messages import CLEAR_LINE, is_on_terminal, progress

LOG_SECONDS = 10
_REDRAW_SECONDS = 0.2


@contextlib.contextmanager
def _every(seconds: float, tell: Callable[[float], None]) -> Iterator[None]:
    done, start = threading.Event(), time.monotonic()

    def beat() -> None:
        while not done.wait(seconds):
            tell(time.monotonic() - start)

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextlib.contextmanager
def step(title: str) -> Iterator[None]:
    """Announce a step, and say now and then that it is still going."""
    progress(title)
    with _every(LOG_SECONDS, lambda elapsed: progress(f"  still {title} ({elapsed:.0f} s)")):
        yield


def amount(size: float) -> str:
    if size < 1e6:
        return f"{size / 1e3:.0f} kB"
    return f"{size / 1e6:.1f} MB" if size < 1e9 else f"{size / 1e9:.2f} GB"


@contextlib.contextmanager
def transfer(what: str, received: Callable[[], int], size: int) -> Iterator[Callable[[int], None]]:
    """Shows the bytes received and their rate. Yields a function that takes the final count."""
    start, on_terminal, most = time.monotonic(), is_on_terminal(), 0

    def tell(elapsed: float) -> None:
        nonlocal most
        with contextlib.suppress(OSError):  # a file may go while it is counted
            most = max(most, received())
        total = f" of {amount(size)}" if size else ""
        line = f"{amount(most)}{total}, {amount(most / elapsed)}/s"
        if on_terminal:
            sys.stderr.write(f"{CLEAR_LINE}  {line}\r")
            sys.stderr.flush()
        else:
            progress(f"  still downloading {what}: {line}")

    totals: list[int] = []
    progress(f"downloading {what} ({amount(size)})" if size else f"downloading {what}")
    with _every(_REDRAW_SECONDS if on_terminal else LOG_SECONDS, tell):
        yield totals.append
    rate = sum(totals) / (time.monotonic() - start)
    progress(f"  got {what}: {amount(sum(totals))}, {amount(rate)}/s")
