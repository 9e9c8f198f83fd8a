"""pip fetches all that gets installed. It is told where from, and nothing else of the site's."""

from __future__ import annotations

import ast
import contextlib
import functools
import os
import re
import sys
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError
from spack_repo.jax_rocm.common.collector import collecting_less

from . import activity, home, process

CURE = "check that pip can reach your package index: `python3 -m pip config list`"

#: The settings that say what to fetch and how. Others, such as `target` and `user`, would send
#: our tools astray.
_TAKEN = (
    *("index-url", "extra-index-url", "find-links", "no-index", "constraint"),
    *("proxy", "cert", "client-cert", "trusted-host", "keyring-provider"),
    *("timeout", "default-timeout", "retries", "cache-dir", "no-cache-dir"),
)

CERTIFICATES = ("cert", "client-cert")

#: A later one wins. Any other section comes first.
_SECTIONS = ("global", "install", "download", ":env:")

_CURES = {
    r"\b40[13]\b": "give pip the index's credentials, in its URL or in ~/.netrc",
    "(?i)certificate": "name your site's CA bundle: `pip config set global.cert FILE`",
    "plain HTTP": "use HTTPS, or `pip config set global.trusted-host HOST`",
    r"\b5\d\d (Server )?(?i:error)": "the fault is the server's; try again later",
    "(?i)not enough bytes|IncompleteRead": "the transfer was cut short; check your proxy",
}

#: The first pip that resumes a transfer, and what an older one says of one that broke off.
RESUMING = "pip>=25.2"
BROKEN_OFF = "DO NOT MATCH THE HASHES|is invalid|IncompleteRead|ProtocolError|ReadTimeoutError"

#: pip would take the start of such a password for a port, and print it.
_UNREADABLE_PASSWORD = re.compile(r"://[^/\s:@]+:(?![0-9]+[/\s])[^@]*[/?#][^@]*@")

_PIP = ["-I", *collecting_less("import runpy; runpy.run_module('pip', run_name='__main__')")]

_wheelhouse: Path | None = None

#: Threads that start together would each run pip, before any had filled the cache.
_ASKING = threading.Lock()


@functools.lru_cache(maxsize=None)
def _listing(python: str, variables: frozenset[tuple[str, str]]) -> str:
    """`variables` is there for the cache."""
    # The setting `quiet` would silence the command, and `python` would hand it to another.
    env = process.isolated(PIP_QUIET="0", _PIP_RUNNING_IN_SUBPROCESS="1")
    with contextlib.suppress(JaxSetupError):
        return process.run([python, "-I", "-m", "pip", "config", "list"], "", "", env)
    return ""


def _read(listing: str) -> dict[str, str]:
    found = re.findall(r"^([^.\s]+)\.([\w-]+)=(.*)$", listing, re.MULTILINE)
    found.sort(key=lambda item: _SECTIONS.index(item[0]) if item[0] in _SECTIONS else -1)
    taken = {name: ast.literal_eval(value) for _, name, value in found if name in _TAKEN}
    return {k: os.path.expanduser(v) if k in CERTIFICATES else v for k, v in taken.items()}


def settings(*pythons: str) -> Mapping[str, str]:
    """Read pip's sections and variables, as the first Python that has pip sees them."""
    if _wheelhouse:
        return {"no-index": "1", "find-links": _wheelhouse.as_uri()}
    variables = frozenset(os.environ.items())
    listings = (_listing(python, variables) for python in (sys.executable, *pythons))
    with _ASKING:
        return _read(next(filter(None, listings), ""))


@contextlib.contextmanager
def only_from(wheelhouse: Path) -> Iterator[None]:
    """Within this, pip sees that folder and no network."""
    global _wheelhouse
    _wheelhouse = wheelhouse
    try:
        yield
    finally:
        _wheelhouse = None


def _skipped_pages(log: Path) -> list[str]:
    """pip passes over an index that fails, and then says only that nothing matches."""
    text = log.read_text("utf-8", "replace") if log.exists() else ""
    found = re.findall(r"Could not fetch URL \S+?://(?:\S*@)?([^/\s]+)\S*: (.*) - skipping", text)
    causes = ((host, re.sub(r".*Caused by | for url: .*", "", cause)) for host, cause in found)
    faults = [f"the index at {host}: {cause}" for host, cause in causes if cause[:3] != "404"]
    insecure = re.findall(r"repository located at (\S+) is not a trusted", text)
    faults += [f"the index at {host}: pip ignores plain HTTP" for host in insecure]
    return list(dict.fromkeys(faults))


def _explained(error: JaxSetupError, log: Path) -> JaxSetupError:
    *said, cure = error.details
    if cure != CURE:
        return error
    said = _skipped_pages(log) or said
    text = "\n".join(said)
    cure = next((cure for sign, cure in _CURES.items() if re.search(sign, text)), CURE)
    return JaxSetupError(error.fault, *said, cure)


def run(python: Path, command: str, *arguments: str | Path, scratch: Path, **changes: str) -> None:
    """It never compiles, and its temporary files go to `scratch`. `changes` amend its settings."""
    env = {k: v for k, v in process.isolated().items() if not k.startswith("PIP_")}
    env.update(PIP_CONFIG_FILE=os.devnull, TMPDIR=str(scratch))
    wanted = {**settings(str(python)), **changes}
    for name in (name for name, value in wanted.items() if _UNREADABLE_PASSWORD.search(value)):
        raise JaxSetupError(
            f"the password in pip's {name} holds a /, ? or #, which pip cannot read there",
            "write those as %2F, %3F and %23",
        )
    env.update({f"PIP_{k.upper().replace('-', '_')}": v for k, v in wanted.items() if v})
    if wanted.get("cert"):  # pip would put this variable before its own setting
        env["REQUESTS_CA_BUNDLE"] = wanted["cert"]
    log = scratch / "pip.log"

    def attempt(*more: str) -> None:
        options = ["--only-binary=:all:", "--disable-pip-version-check", "--no-input"]
        options += ["--progress-bar=off", *more]
        fault = f"pip could not {command} what is needed"
        process.run([python, *_PIP, command, *options, *arguments], fault, CURE, env)

    try:
        attempt()
    except JaxSetupError as error:
        # Only a log has the cause. It lists every file of the index, which takes a second.
        with contextlib.suppress(JaxSetupError):
            if "No matching distribution" in str(error):
                return attempt(f"--log={log}", "--retries=0")
        raise _explained(error, log) from None


@contextlib.contextmanager
def downloaded(
    python: Path, title: str, wanted: list[str], *options: str, size: int = 0, **changes: str
) -> Iterator[list[Path]]:
    """The wheels that meet some lines of a requirements file, until the block ends.

    A file keeps a URL's password out of the list of processes.
    """
    with home.scratch() as scratch:
        listing, wheels = scratch / "wanted.txt", scratch / "wheels"
        listing.write_text("".join(f"{line}\n" for line in wanted), "utf-8")

        def received() -> int:
            return sum(path.stat().st_size for path in scratch.glob("pip-unpack-*/*.whl"))

        with activity.transfer(title, received, size) as report:
            arguments = [*options, "--no-cache-dir", f"--dest={wheels}", f"-r{listing}"]
            run(python, "download", *arguments, scratch=scratch, **changes)
            found = sorted(wheels.glob("*.whl"))
            report(sum(path.stat().st_size for path in found))
        yield found
