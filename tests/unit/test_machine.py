"""A test that the machine cannot run is skipped, unless a workflow has said that it must run."""

import sys

import pytest

from support import machine


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """A machine whose only programs are those that a test puts into this folder."""
    for name in ("PATH", "PYENV_ROOT"):
        monkeypatch.setenv(name, str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("required, ending", [("", "Skipped"), ("1", "Failed")])
def test_what_is_lacking(bare, monkeypatch, required, ending):
    monkeypatch.setenv("SPACK_JAX_REQUIRE_ALL", required)
    for ask in (machine.python_3_6, lambda: machine.program("fish")):
        with pytest.raises((pytest.skip.Exception, pytest.fail.Exception)) as raised:
            ask()
        assert raised.typename == ending


def test_python_3_6_is_found_on_the_path(bare, monkeypatch):
    monkeypatch.setenv("SPACK_JAX_REQUIRE_ALL", "1")
    (bare / "python3.6").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    (bare / "python3.6").chmod(0o755)
    assert machine.python_3_6() == str(bare / "python3.6")
