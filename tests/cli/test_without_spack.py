"""`spack-jax install` where Spack is out of reach."""

import subprocess
import sys
from pathlib import Path

import pytest

from spack_jax.host import downloads
from spack_jax.host.interpreter import Interpreter
from spack_jax.resolve.plan import decide
from spack_jax.resolve.spec import parse_spec
from spack_jax.spack_driver import pinned
from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.table.entries import HOST_VARIABLE
from support import SCRIPTS, environment, index, real, small_site, snapshot, tiny
from support.in_process import spack_jax

RESULT = "(arange(4.0)) = 14.0 on cpu\n"


def without_spack(home):
    """git's settings, with Spack's URL leading to a missing folder."""
    settings = home.with_suffix(".gitconfig")
    settings.write_text(f'[url "{home}/absent"]\ninsteadOf = {pinned.SPACK.url}\n')
    return environment(SPACK_JAX_HOME=home, GIT_CONFIG_GLOBAL=settings, GIT_CONFIG_NOSYSTEM=1)


def test_first_runs_at_once_then_again(tmp_path):
    site, target = small_site.Site(tmp_path, fresh=True), tmp_path / "mon env à moi"
    env = {**site.environment(), **without_spack(site.home)}
    env["PIP_FIND_LINKS"] = str(site.index)
    arguments = ["install", "--rocm", site.rocm(), "--dir", target]
    options = {"env": env, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    runs = [
        subprocess.Popen([sys.executable, SCRIPTS / "spack-jax", *arguments], **options)
        for _ in range(2)
    ]
    outputs = [process.communicate(timeout=900)[0] for process in runs]
    assert all(output.endswith(RESULT) for output in outputs), outputs
    # The second waits, finds the folder ready, and so never looks for Spack.
    assert sum("Spack is out of reach" in output for output in outputs) == 1
    assert site.record(target)["engine"] == "venv"
    assert site.look(target) == small_site.expected(mine=False)

    before = snapshot(target)
    spack_jax(*arguments, env=env)
    assert "cannot fetch" in spack_jax(*arguments, "--engine=spack", env=env, ok=False).stderr
    assert snapshot(target) == before


def test_engine_spack_does_not_fall_back(tmp_path):
    env = {**without_spack(tmp_path / "home"), "PIP_NO_INDEX": "1"}
    done = spack_jax("install", "--engine=spack", env=env, ok=False, cwd=tmp_path)
    assert "error: cannot fetch" in done.stderr
    assert not (tmp_path / "jax-env").exists()


def test_a_proxy_that_serves_other_bytes(tmp_path):
    decided = decide(parse_spec("py-jax@0.10.2~rocm"), None, Interpreter.at())
    served = tmp_path / "served" / decided.file(decided.releases[0]).path
    tiny.jax(served.parent, "0.10.2")
    file, path = real.fetch(decided.releases[1])
    (tmp_path / "served" / file.path).parent.mkdir(parents=True)
    (tmp_path / "served" / file.path).symlink_to(path)
    with index.files(tmp_path / "served") as url, pytest.MonkeyPatch.context() as patch:
        patch.setenv(HOST_VARIABLE, url)
        patch.setenv("SPACK_JAX_HOME", str(tmp_path / "home"))
        with pytest.raises(JaxSetupError, match="wrong checksum"):
            downloads.fetch(map(decided.file, decided.releases), Path(sys.prefix))
        served.unlink()
        with pytest.raises(JaxSetupError, match=f"(?s)cannot fetch jax-.*404.*{HOST_VARIABLE}"):
            downloads.fetch(map(decided.file, decided.releases), Path(sys.prefix))
    assert not small_site.downloads(tmp_path / "home")
