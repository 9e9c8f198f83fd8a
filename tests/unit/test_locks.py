"""The lock, where flock works and where it does not."""

import errno
import fcntl
import os
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from spack_repo.jax_rocm.common import locks


@pytest.fixture
def no_flock(monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr(fcntl, "flock", refuse)


def ended_process():
    with subprocess.Popen(["true"]) as child:
        return child.pid


def count_side_by_side(folder):
    def add_one(_):
        with locks.locked(folder):
            count = len((folder / "count").read_text())
            time.sleep(0.002)
            (folder / "count").write_text("|" * (count + 1))

    (folder / "count").touch()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_one, range(24)))
    assert os.listdir(folder) == ["count"]
    return len((folder / "count").read_text())


def test_one_holds_it_at_a_time(tmp_path):
    assert count_side_by_side(tmp_path) == 24
    assert locks.has_flock(tmp_path)


def test_so_too_without_flock_and_after_a_kill(tmp_path, no_flock):
    (tmp_path / f"{locks.LOCK}.owner").symlink_to(f"{socket.gethostname()}:{ended_process()}")
    assert count_side_by_side(tmp_path) == 24
    assert not locks.has_flock(tmp_path)


def test_an_owner_on_another_machine_is_waited_for_and_named(tmp_path, no_flock, capsys):
    link = tmp_path / f"{locks.LOCK}.owner"
    link.symlink_to(f"login2:{ended_process()}")
    with ThreadPoolExecutor(1) as pool:
        counting, said = pool.submit(locks.locked(tmp_path)(lambda: "got it")), ""
        while "delete" not in said and not counting.done():
            said += capsys.readouterr().err
        link.unlink()
    assert f"if that process has ended, delete {link}" in said
    assert counting.result() == "got it"
