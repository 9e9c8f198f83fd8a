import re
import time

import pytest

from spack_jax import cli
from spack_jax.host import tools
from spack_repo.jax_rocm.common.errors import JaxSetupError
from support import index, layouts
from support.in_process import spack_jax

REPOMD = '<repomd xmlns="http://linux.duke.edu/metadata/repo"><revision>{}</revision></repomd>'


@pytest.mark.parametrize(
    "content, suffix",
    [
        (REPOMD.format("1767225600"), "-1767225600"),
        (REPOMD.format("7.2 $(a)"), "-7.2-a-"),
        (REPOMD.format(""), ""),
        ("<html", ""),
        (None, ""),
    ],
)
def test_the_month_and_the_revision(tmp_path, content, suffix):
    layouts.write(tmp_path, {"repodata/repomd.xml": content} if content else {})
    months = {time.strftime("%Y%m", time.gmtime())}
    with index.files(tmp_path) as url:
        done = spack_jax("image-tag", "--repo-url", url)
    months.add(time.strftime("%Y%m", time.gmtime()))
    assert done.stdout in {f"{month}{suffix}\n" for month in months}
    assert ("warning" in done.stderr) == (not suffix)


def test_with_no_package_index_it_is_the_month_alone(tmp_path, monkeypatch, capsys):
    def provide(wanted):
        raise JaxSetupError("pip could not install what is needed", "check pip")

    monkeypatch.setattr(tools, "provide", provide)
    assert cli.main(["image-tag", "--repo-url", tmp_path.as_uri()]) == 0
    printed = capsys.readouterr()
    assert re.fullmatch(r"\d{6}\n", printed.out)
    assert "pip could not install" in printed.err


def test_an_override():
    assert spack_jax("image-tag", "--repo-url=unused", "--override=v1").stdout == "v1\n"
    assert "not an image tag" in spack_jax("image-tag", "--override=a b", ok=False).stderr
