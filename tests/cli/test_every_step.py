"""After a kill or a failure at any step, the old state or the new one is whole.

tests/manual/every_step.py has more faults and starts, and runs the command again after it.
"""

import itertools
import sys

import pytest

from spack_jax import ROOT
from support import run, slow, tiny
from support.every_step import STARTS, Change
from support.in_process import install_wheels


@pytest.mark.parametrize("start", ["installed", *map(slow, sorted(set(STARTS) - {"installed"}))])
def test_what_a_kill_would_leave_at_each_step(tmp_path, start):
    assert Change(tmp_path, start).watch() > 50


@pytest.mark.slow
def test_a_failure_at_each_step_of_a_switch(tmp_path):
    assert Change(tmp_path, "returning").stop_at_each_step("fail", then_finish=False) > 20


INTERRUPTED = """
import pathlib, sys
from spack_repo.jax_rocm.install_wheels import cli
left, rename = int(sys.argv[1]), pathlib.Path.rename
def counted(self, target):
    global left
    rename(self, target)
    left -= 1
    if left == 0:
        raise KeyboardInterrupt
pathlib.Path.rename = counted
sys.exit(cli.main(sys.argv[2:]))
"""


def test_ctrl_c_after_each_of_the_renames_of_install_wheels(tmp_path):
    def contents():
        return {path: path.is_dir() or path.read_bytes() for path in prefix.rglob("*")}

    prefix = tmp_path / "prefix"
    for version in ("0.10.1", "0.10.2"):
        tiny.jax(tmp_path / version, version)
        tiny.jaxlib(tmp_path / version, version)
    install_wheels(tmp_path / "0.10.1", "--prefix", prefix)
    old = contents()
    for number in itertools.count(1):
        arguments = [number, tmp_path / "0.10.2", "--prefix", prefix]
        status = run(sys.executable, "-c", INTERRUPTED, *arguments, ok=None, cwd=ROOT).returncode
        if status == 0:
            break
        assert status == 130
        assert contents() == old
    assert number > 8
