"""Downloads an archive, and goes on from where an earlier attempt or run stopped."""

from __future__ import annotations

import contextlib
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, locks, progress

from ..host import activity, home, tools
from . import checksums
from .archives import Checksum

MOST_BYTES = 32 << 30
_TIMEOUT_SECONDS = 60


class _Broken(JaxSetupError):
    """What has arrived is worth keeping."""


def _folder() -> Path:
    """Where downloads wait that are not finished or not yet trusted."""
    return home.home_folder() / "downloads/rocm"


def unfinished() -> list[Path]:
    """List those downloads. Each lies in a folder that is named for its URL's hash."""
    return list(_folder().glob("[0-9a-f]" * 12 + "/*.tar.gz"))


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _require_within_limit(size: int) -> None:
    if size > MOST_BYTES:
        raise JaxSetupError(
            f"the archive has over {MOST_BYTES >> 30} GiB, which is the limit",
            "check its URL, or take the archive of one family of GPUs",
        )


def _get_the_rest(url: str, path: Path) -> None:
    from ..host import http

    start = _size(path)
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={start}-"} if start else {})}
    with http.Session().get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as answer:
        if start and answer.status_code == 416:  # there is no more
            return
        answer.raise_for_status()
        if not re.match(rf"bytes {start}-", answer.headers.get("Content-Range", "")):
            start = 0
        elif start:
            progress(f"resuming after {activity.amount(start)}")
        rest = int(answer.headers.get("Content-Length", 0))
        _require_within_limit(start + rest)
        title = f"the rest of {path.name}" if start else path.name
        with path.open("ab" if start else "wb") as stream:
            with activity.transfer(title, lambda: _size(path) - start, rest) as report:
                for block in answer.iter_content(1 << 16):
                    stream.write(block)
                    _require_within_limit(stream.tell())
                if stream.tell() < start + rest:
                    raise http.Failure("the transfer was cut short")
                report(stream.tell() - start)


def _download(url: str, path: Path) -> None:
    tools.provide(tools.INDEX_TOOLS)
    from ..host import http

    while True:
        before = _size(path)
        try:
            return http.retrying(lambda: _get_the_rest(url, path))
        except http.Failure as failure:
            if not failure.is_final and _size(path) > before:
                continue
            cure = "check the version, the GPUs and your proxy; or fetch it elsewhere and name "
            cure += "the file with --archive"
            if _size(path):
                cure = f"run this again to go on after {activity.amount(_size(path))}"
            raise _Broken(f"cannot fetch {url}: {failure}", cure) from None


@contextlib.contextmanager
def verified(url: str, checksum: Checksum | None) -> Iterator[tuple[Path, str]]:
    """The archive and its SHA-256, until the block ends."""
    if not url.lower().startswith(("http://", "https://")):
        raise JaxSetupError(f"{url} is no HTTP or HTTPS URL", "name a file with --archive")
    name = url.rpartition("/")[2]
    path = _folder() / hashlib.sha256(url.encode()).hexdigest()[:12] / name
    if not checksum:
        progress(f"no checksum is on record for {name}, so this stops after the download")
    with home.in_use(), locks.locked(path.parent):
        is_kept = False
        try:
            _download(url, path)
            yield path, checksums.verify(path, checksum)
        except (_Broken, checksums.Missing, KeyboardInterrupt):
            is_kept = bool(_size(path))
            raise
        except OSError as error:
            error.filename = error.filename or str(path)
            raise
        finally:
            if not is_kept:
                path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):  # an earlier run made it, so the lock has left it
        path.parent.rmdir()
