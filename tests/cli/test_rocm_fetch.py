"""`spack-jax rocm fetch`, with small archives of AMD's layout on a loopback server."""

import hashlib
import io
import os
import random
import resource
import shutil
import sys
import tarfile

import pytest

from spack_jax import cli
from spack_jax.rocm_fetch import archives, download
from spack_repo.jax_rocm.common import files
from support import environment, index, layouts, run, small_site, snapshot, spack_jax
from support.small_site import NEW, expected

NAME = "therock-dist-linux-gfx94X-dcgpu-7.14.0.tar.gz"
KERNELS = ".kpack/blas_lib_gfx942.kpack"


def contents(top):
    paths = (path for path in top.rglob("*") if not path.name.startswith(".spack-jax"))
    return {
        str(path.relative_to(top)): os.readlink(path)
        if path.is_symlink()
        else path.is_dir() or (files.sha256(path), os.access(path, os.X_OK))
        for path in paths
    }


@pytest.fixture(scope="module")
def amd(folder):
    """One tree with no top folder, with links, and with GPU code in a hidden folder."""
    tree = shutil.copytree(small_site.Site.rocm(), folder / "tree", symlinks=True)
    (tree / ".kpack").mkdir()
    (tree / KERNELS).write_bytes(random.Random(0).randbytes(1 << 20))
    (tree / "lib/libamdhip64.so").symlink_to("libamdhip64.so.7")
    os.link(tree / "lib/llvm/bin/clang", tree / "lib/llvm/bin/amdclang")
    shutil.make_archive(folder / "served" / NAME.removesuffix(".tar.gz"), "gztar", tree)
    return folder


class Fetch:
    def __init__(self, amd, top, server, url, capsys):
        self.server, self.url, self._capsys = server, url, capsys
        self.archive, self.tree = amd / "served" / NAME, amd / "tree"
        self.sha256, self.to, self.home = files.sha256(self.archive), top / "sw/rocm", top / "home"

    def __call__(self, *arguments, status=0):
        found = cli.main(["rocm", "fetch", *map(str, arguments), "--to", str(self.to)])
        said = "".join(self._capsys.readouterr())
        assert found == status, said
        return said

    def download(self, *arguments, version="7.14", **options):
        return self(version, "--amdgpu-target=MI300X", "--url", self.url, *arguments, **options)

    def has_left_nothing(self):
        kept = [path for path in self.home.rglob("*") if path.is_file() and path.stat().st_size]
        return not self.to.parent.exists() and not kept


@pytest.fixture
def fetch(amd, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SPACK_JAX_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    server = index.Archives(amd / "served")
    with server.serving() as url:
        yield Fetch(amd, tmp_path, server, url, capsys)


def test_the_folder_is_amds_tree_and_a_second_run_fetches_nothing(fetch):
    said = fetch.download("--sha256", f"{fetch.sha256.upper()}  {NAME}")
    assert f"ROCm 7.14.0 at {fetch.to}" in said
    assert f"its SHA-256 is {fetch.sha256}" in said
    assert contents(fetch.to) == contents(fetch.tree)
    assert not download.unfinished()
    before = snapshot(fetch.to)
    fetch.download("--sha256", fetch.sha256)
    assert snapshot(fetch.to) == before
    assert fetch.server.starts == [0]
    assert "holds files" in fetch.download("--sha256", "0" * 64, status=1)


def test_then_install_and_externals_take_it(empty_site, fetch, monkeypatch):
    fetch.download("--sha256", fetch.sha256)
    monkeypatch.undo()
    assert "hip@7.14.0" in spack_jax("externals", fetch.to).stdout
    site = empty_site
    places = ["--rocm", fetch.to, "--dir", site.dir, "--engine=venv"]
    said = site.run("install", "py-jax+rocm", *places, "--driver=6.12.12").stderr
    assert "warning: AMD supports ROCm 6.1 to 7.2 on amdgpu 6.12.12" in said
    assert site.look() == expected(NEW, mine=False)
    assert contents(fetch.to) == contents(fetch.tree)


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_cut_download_goes_on_in_the_next_run(fetch, has_ranges):
    fetch.server.cut_after, fetch.server.answers = 400_000, 1
    assert "run this again to go on after" in fetch.download("--sha256", fetch.sha256, status=1)
    assert not fetch.to.parent.exists()
    fetch.server.cut_after, fetch.server.answers, fetch.server.has_ranges = None, 9, has_ranges
    fetch.download("--sha256", fetch.sha256)
    assert (fetch.server.starts[-1] > 300_000) == has_ranges
    assert contents(fetch.to) == contents(fetch.tree)


def test_one_run_outlasts_many_cuts(fetch):
    fetch.server.cut_after = 140_000
    fetch.download("--sha256", fetch.sha256)
    assert len(fetch.server.starts) > 6
    assert contents(fetch.to) == contents(fetch.tree)


def test_a_quoted_checksum_that_is_not_met(fetch):
    said = fetch.download(status=1)
    assert "has a wrong checksum" in said
    assert f"its SHA-256 is {fetch.sha256}" in said
    assert "according to two public lock files" in said
    assert fetch.has_left_nothing()


def test_with_no_checksum_it_prints_one_and_keeps_the_download(fetch, monkeypatch, capsys):
    monkeypatch.setattr(archives.Archive, "checksum", None)
    assert f"its SHA-256 is {fetch.sha256}\n  if you trust" in fetch.download(status=1)
    assert not fetch.to.parent.exists()
    cli.main(["gc", "--dry-run"])
    assert NAME in capsys.readouterr().out
    fetch.download("--sha256", fetch.sha256)
    assert fetch.server.starts == [0, fetch.archive.stat().st_size]


@pytest.mark.parametrize("room", [500_000, 1_500_000], ids=["downloading", "unpacking"])
def test_a_full_disk(fetch, tmp_path, room):
    """A limit on each file's size stands in for the disk."""
    archive = tar(
        tmp_path / "served" / NAME,
        file("lib/a", random.Random(0).randbytes(600_000)),
        file("lib/b", bytes(2_000_000)),
    )
    with index.files(archive.parent) as url:
        options = ["--amdgpu-target=gfx942", "--url", url, "--sha256", files.sha256(archive)]
        done = spack_jax(
            *("rocm", "fetch", "7.14.0", *options, "--to", fetch.to),
            env=environment(PYTHONDONTWRITEBYTECODE=1),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
            ok=False,
        )
    assert "free some space" in done.stderr
    assert fetch.has_left_nothing()
    assert f"error: {fetch.to if room > 1e6 else fetch.home}" in done.stderr


def file(name, data=b"x"):
    member = tarfile.TarInfo(name)
    member.size = len(data)
    return member, io.BytesIO(data)


def link(name, target, kind=tarfile.SYMTYPE):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, target
    return member, None


def tar(path, *members):
    path.parent.mkdir(exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        for member in [file(".info/version", b"7.14.0\n"), *members]:
            archive.addfile(*member)
    return path


@pytest.mark.parametrize(
    "members, cause",
    [
        ([file("../../../out")], "would leave the folder"),
        ([file("/out")], "would leave the folder"),
        ([link("lib", "/usr/lib")], "would leave the folder"),
        ([link("a/here", ".."), link("up", "a/here/..")], "would leave the folder"),
        ([link("lib", "../../.."), file("lib/out")], "File exists"),
        ([link("up", "../../.."), link("up/out", "x")], "lies below a link"),
        ([link("hard", "../../../archive", tarfile.LNKTYPE)], "would leave the folder"),
        ([link("pipe", "", tarfile.FIFOTYPE)], "is no file, folder or link"),
        ([file("lib/large", bytes(3000))], "is past the limit"),
        ([file(".info/version", b"10.0.0")], "is ROCm 10.0.0, not 7.14.0"),
        ([file(".info/version", b"")], "is no ROCm"),
    ],
)
def test_an_archive_that_will_not_do(fetch, tmp_path, monkeypatch, members, cause):
    monkeypatch.setattr("spack_jax.host.tar.MOST_BYTES", 2000)
    path = tar(tmp_path / "archive", *members)
    assert cause in fetch("7.14.0", "--archive", path, "--sha256", files.sha256(path), status=1)
    assert os.listdir(tmp_path) == ["archive"]


@pytest.mark.parametrize("data", [b"", b"<html>Log in</html>", None])
def test_a_file_that_is_no_archive_or_is_cut(fetch, tmp_path, data):
    data = fetch.archive.read_bytes()[:500_000] if data is None else data
    (tmp_path / "file").write_bytes(data)
    options = ["--archive", tmp_path / "file", "--sha256", hashlib.sha256(data).hexdigest()]
    assert "is no whole tar archive" in fetch(*options, status=1)
    assert fetch.has_left_nothing()


def test_one_that_was_renamed_or_packed_again_into_a_folder_with_litter(fetch, tmp_path):
    path = shutil.make_archive(tmp_path / "my rocm", "tar", fetch.tree.parent, "tree")
    layouts.write(fetch.to, {".DS_Store": "", ".spack-jax-unfinished/lib/half": ""})
    fetch("--archive", path, "--sha256", files.sha256(tmp_path / "my rocm.tar"))
    (fetch.to / ".DS_Store").unlink()
    assert contents(fetch.to) == contents(fetch.tree)


@pytest.mark.parametrize(
    "version, gpus, ending",
    [
        ("10", ["gfx950"], "/core/tarball/therock-dist-linux-gfx950-dcgpu-10.0.0.tar.gz"),
        ("ROCm-7.14.1", ["gfx90a:xnack-"], "-multi-arch/therock-dist-linux-gfx90a-7.14.1.tar.gz"),
        ("7.13", ["gfx1100", "gfx1101"], "/tarball/therock-dist-linux-gfx110X-all-7.13.0.tar.gz"),
        ("10.1.0", ["gfx90a", "gfx942"], "/therock-dist-linux-multiarch-10.1.0.tar.gz"),
        ("7.10.0", ["gfx90a"], "/tarball/therock-dist-linux-gfx90X-dcgpu-7.10.0.tar.gz"),
        ("7.11", ["gfx908", "gfx90a"], "/tarball/therock-dist-linux-gfx90X-dcgpu-7.11.0.tar.gz"),
        ("7.12", ["gfx90a"], "/tarball/therock-dist-linux-gfx90a-7.12.0.tar.gz"),
        ("7.10", ["gfx1100"], "/tarball/therock-dist-linux-gfx110X-dgpu-7.10.0.tar.gz"),
        ("7.13", ["gfx90a", "gfx942"], "-multi-arch/therock-dist-linux-multiarch-7.13.0.tar.gz"),
    ],
)
def test_amds_urls(version, gpus, ending):
    assert archives.for_gpus(archives.version_of(version), gpus).url().endswith(ending)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["7.2.0", "--amdgpu-target=gfx942"], "AMD has no archive of ROCm 7.2.0"),
        (["7.12", "--amdgpu-target=gfx90a,gfx942"], "ask for 7.13 or newer"),
        (["newest"], "is not a version of ROCm"),
        (["7.14.0"], "name your GPUs"),
        (["7.14.0", "--amdgpu-target=gfx942", "--sha256=abc"], "is no SHA-256"),
        (["--archive=nowhere.tar.gz"], "there is no file at"),
    ],
)
def test_what_is_refused_before_any_download(fetch, monkeypatch, arguments, cause):
    monkeypatch.setattr("spack_repo.jax_rocm.guard.hardware.amd_gpus", list)
    monkeypatch.setattr("spack_jax.host.http.Session", None)  # so that no request can be made
    assert cause in fetch(*arguments, status=1)
    assert fetch.has_left_nothing()


@pytest.mark.parametrize("setting", ["PIP_CERT", "PIP_CLIENT_CERT"])
def test_a_certificate_of_pips_that_is_missing(fetch, monkeypatch, tmp_path, setting):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv(setting, "~/ca.pem")
    assert f"cert is {tmp_path}/ca.pem, which does not exist" in fetch.download(status=1)


def test_pips_certificate_in_the_home_folder(fetch, monkeypatch, tmp_path):
    pem, key = index.certificate(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PIP_CERT", f"~/{pem.name}")
    with fetch.server.serving((pem, key)) as fetch.url:
        fetch.download("--sha256", fetch.sha256)
    assert contents(fetch.to) == contents(fetch.tree)


def test_an_archive_that_the_server_lacks(fetch):
    assert "the server answered 404" in fetch.download(version="10.9", status=1)
    assert fetch.has_left_nothing()


@pytest.mark.slow
def test_a_bundle_carries_it(fetch, tmp_path, monkeypatch):
    monkeypatch.undo()
    site, bundle = small_site.Site(tmp_path / "site"), tmp_path / "bundle"
    of_rocm = ["--rocm=7.14.0", "--url", fetch.url, "--sha256", fetch.sha256]
    spec = ["py-jax+rocm", "amdgpu_target=gfx942"]
    said = site.run("bundle", *spec, *of_rocm, "--engine=venv", "--to", bundle).stdout
    commands = said.partition("there run: ")[2].strip().replace("python3", sys.executable)
    env = environment(SPACK_JAX_HOME=tmp_path / "other home", PIP_NO_INDEX=1)
    run("bash", "-ec", commands, env=env, cwd=tmp_path)
    assert site.look(tmp_path / "jax-env") == expected(NEW, mine=False)
    assert contents(tmp_path / "rocm") == contents(fetch.tree)
    assert fetch.server.starts == [0]
