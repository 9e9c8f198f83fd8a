"""Servers that misbehave, and what a user sees of a download."""

import base64
import contextlib
import hashlib
import itertools
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from spack_jax.host.downloads import cached, fetch
from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.table.entries import File
from support import SCRIPTS, copy_of_project, environment, in_process, index, spack_jax, tiny
from support.small_site import NEW, Site, as_if_from_an_index, downloads, expected


@pytest.fixture(scope="module")
def prepared(folder):
    """A site whose JAX comes from an index, as upstream's does. Its jaxlib is 3 MB."""
    site = Site(folder / "site")
    tiny.jaxlib(site.wheels, NEW, extra={"jaxlib/data": os.urandom(3_000_000)})
    (site.wheels / "releases.json").unlink()
    site.run("release", "add", "--wheelhouse", site.wheels, variables={"SPACK_JAX_RELEASES": ""})
    as_if_from_an_index(site.wheels / "releases.json")
    site.install(NEW, None, variables={"PIP_FIND_LINKS": f"{site.index} {site.wheels}"})
    return site.save()


@pytest.fixture
def site(prepared):
    """It has JAX for the CPU, and needs jaxlib again for an install with ROCm."""
    site = prepared.restore()
    max(downloads(site.home), key=os.path.getsize).unlink()
    for path in site.index.glob("numpy*"):
        shutil.copy(path, site.wheels)
    site.server, before = index.Index(site.wheels), dict(site.variables)
    with site.server.serving() as site.url:
        site.variables.update(PIP_FIND_LINKS=site.index, PIP_NO_INDEX=0, PIP_RETRIES=1)
        site.variables["PIP_INDEX_URL"] = f"{site.url}/simple"
        yield site
    site.variables = before


@pytest.mark.parametrize("status, cure", [(401, "credentials"), (500, "the server's")])
def test_an_index_that_refuses(site, status, cure):
    site.server.fault = lambda path: status
    said = site.install(ok=False).stderr
    assert re.search(rf"the index at 127\S+ .*{status}", said)
    assert cure in said
    assert "No matching distribution" not in said


def test_a_certificate_that_is_not_trusted_until_pip_is_told(site, tmp_path):
    pem, key = index.certificate(tmp_path)
    with site.server.serving((pem, key)) as url:
        variables = {"PIP_INDEX_URL": f"{url}/simple"}
        said = site.install(variables=variables, ok=False).stderr
        assert "CERTIFICATE_VERIFY_FAILED" in said
        assert "CA bundle" in said
        assert "certificate" in site.run("release", "check", variables=variables, ok=False).stderr
        site.install(variables={**variables, "PIP_CERT": pem})


def once(fault):
    faults = [fault]
    return lambda path: faults.pop() if faults and "jaxlib-" in path else None


@pytest.mark.parametrize("fault", [503, "short"])
def test_one_fault_is_tried_again(site, fault):
    site.server.fault = once(fault)
    site.install(variables={"SPACK_JAX_WHEEL_URL": site.url})
    assert site.look() == expected(mine=False)


def test_so_is_one_from_the_index_or_of_numpy(site):
    for path in downloads(site.home):
        path.unlink()
    shutil.rmtree(site.home / "downloads/resolved")
    shutil.rmtree(site.home / "unpacked")
    faults = {"jaxlib-": ["short"], "numpy-": ["short"]}
    site.server.fault = lambda path: next(
        (left.pop() for name, left in faults.items() if left and name in path), None
    )
    for path in site.index.glob("pip-*"):
        shutil.copy(path, site.wheels)
    site.install(folder=site.top / "other", variables={"PIP_FIND_LINKS": ""})
    assert site.look(site.top / "other") == expected(mine=False)
    assert not any(faults.values())


def test_a_body_that_is_always_cut_short(site):
    site.server.fault = lambda path: "short"
    said = site.install(variables={"SPACK_JAX_WHEEL_URL": site.url}, ok=False).stderr
    assert "cut short" in said
    assert "wrong checksum" not in said


def test_credentials_in_the_wheel_url(site):
    site.server.credentials = f"Basic {base64.b64encode(b'ada:p@ss').decode()}"
    url = site.url.replace("//", "//ada:p%40ss@")
    done = site.install(variables={"SPACK_JAX_WHEEL_URL": url})
    assert site.look() == expected(mine=False)
    assert "p%40ss" not in done.text


def test_the_index_and_proxy_of_any_section_of_pips_settings(site, tmp_path):
    settings = f"[install]\nindex-url = http://index.invalid/simple\n[list]\nproxy = {site.url}\n"
    (tmp_path / "pip.conf").write_text(settings)
    env = site.environment(PIP_CONFIG_FILE=tmp_path / "pip.conf", NO_PROXY="", no_proxy="")
    del env["PIP_INDEX_URL"]
    said = spack_jax(*site.arguments(), env=env, ok=False).stderr
    assert "index.invalid: pip ignores plain HTTP" in said
    assert "trusted-host" in said
    (tmp_path / "pip.conf").write_text(f"{settings}trusted-host = index.invalid\n")
    spack_jax(*site.arguments(), env=env)
    env["SPACK_JAX_RELEASES"] = ""
    assert "missing: " in spack_jax("release", "check", env=env, ok=False).stdout
    assert all(request.startswith("http://index.invalid/") for request in site.server.requests)


@contextlib.contextmanager
def stalled(site, program=(SCRIPTS / "spack-jax",), **options):
    """An install whose download of jaxlib has stopped half way, until the block ends."""
    has_begun, site.server.resume = threading.Event(), threading.Event()
    site.server.fault = lambda path: (has_begun.set() or "stall") if "jaxlib-" in path else None
    command = [sys.executable, *program, *site.arguments()]
    env = site.environment(TERM="xterm", TMPDIR=site.top)
    with subprocess.Popen(command, env=env, start_new_session=True, **options) as child:
        try:
            assert has_begun.wait(60)
            yield child
        finally:
            site.server.fault = lambda path: None
            site.server.resume.set()


def test_an_interrupt_ends_a_download_that_never_would(site):
    with stalled(site) as child:
        child.send_signal(signal.SIGINT)  # to this process alone, so it must pass it on
        assert child.wait(30) == 130
        with pytest.raises(ProcessLookupError):
            os.killpg(child.pid, 0)


def test_a_download_does_not_hold_up_its_neighbour_in_the_cache(site, tmp_path, monkeypatch):
    monkeypatch.setenv("SPACK_JAX_HOME", str(site.home))
    shelf = files.sha256(next(site.wheels.glob("jaxlib-*")))[:2]
    tries = (b"%d" % number for number in itertools.count())
    data = next(each for each in tries if hashlib.sha256(each).hexdigest().startswith(shelf))
    (tmp_path / "other.whl").write_bytes(data)
    other = File("other.whl", hashlib.sha256(data).hexdigest(), len(data), tmp_path.as_uri())
    with ThreadPoolExecutor() as pool, stalled(site):
        pool.submit(fetch, [other], tmp_path).result(timeout=20)
    assert cached(other).read_bytes() == data


def test_what_a_kill_leaves_is_tidied_next_time(site):
    def litter():
        names = ("pip-*", "tmp*", "*.part", ".spack-jax-scratch/*")
        return [
            path
            for name in names
            for path in site.top.glob(f"**/{name}")
            if "info" not in path.name
        ]

    with stalled(site) as child:
        os.killpg(child.pid, signal.SIGKILL)
    assert litter()
    site.install()
    assert not litter()


COUNT = r"1\.\d MB of 3\.0 MB, [\d.]+ [kM]B/s"


def test_a_terminal_shows_bytes_and_rate_on_one_line(site):
    ours, theirs = pty.openpty()
    with stalled(site, stderr=theirs), open(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        shown = ""
        while len(re.findall(f"{COUNT}\r(?!\n)", shown)) < 2:
            shown += terminal.read(1000).decode()
        site.server.resume.set()


#: The command, with a line in the log five times a second in place of every ten seconds.
TALKATIVE = """
from spack_jax import cli
from spack_jax.host import activity
activity.LOG_SECONDS = 0.2
cli.main()
"""


def test_a_log_gets_plain_lines(site):
    with stalled(site, ["-c", TALKATIVE], stderr=subprocess.PIPE, cwd=SCRIPTS) as child:
        lines = iter(child.stderr.readline, b"")
        # The first few may come before the first megabyte does.
        waiting = next(line for line in itertools.islice(lines, 500) if b"MB of" in line)
        site.server.resume.set()
        rest = b"".join(lines)
    line = f"  still downloading jaxlib {NEW} and 2 more: {COUNT}\n"
    assert re.fullmatch(line, waiting.decode())
    assert f"got jaxlib {NEW} and 2 more: 3.0 MB, ".encode() in rest
    assert not set(b"\r\x1b") & set(rest)


@pytest.mark.parametrize("answer", [404, "login"])
def test_release_check_is_not_fooled(tmp_path, answer):
    server = index.Index(tmp_path)
    server.fault = lambda path: answer
    with server.serving() as url:
        done = in_process.spack_jax("release", "check", "--index-url", f"{url}/simple", ok=False)
    assert "lists no file of jax" in done.stderr
    assert "up to date" not in done.text


def test_a_sites_table_takes_a_file_that_a_known_release_has_gained(tmp_path):
    project, server = copy_of_project(tmp_path / "project"), index.Index(tmp_path / "served")
    tiny.release(server.folder, "0.99.0")
    with server.serving() as url:
        add = ["release", "add", "0.99.0", "--index-url", f"{url}/simple"]
        spack_jax(*add, root=project)
        tiny.jaxlib(server.folder, "0.99.0", "cp319")
        spack_jax(*add, "--table", tmp_path / "site.json", root=project)

        def fits_the_new_python():
            env = environment(SPACK_JAX_RELEASES=tmp_path / "site.json")
            return (
                "jaxlib 0.99.0"
                in spack_jax("versions", "--python=3.19", root=project, env=env).stdout
            )

        assert fits_the_new_python()
        spack_jax(*add, root=project)  # the repository's table catches up
        assert fits_the_new_python()
