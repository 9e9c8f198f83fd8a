"""Which ROCm a command line means."""

import pytest

from spack_jax.resolve.rocm import named_rocms, rocm_for, rocms_in
from spack_jax.resolve.spec import parse_spec
from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.toolkit import discovery
from support import layouts


@pytest.fixture(autouse=True)
def opt_rocm(tmp_path, monkeypatch):
    """Stands for /opt/rocm, and is not there."""
    monkeypatch.setattr(discovery, "DEFAULT_ROCM", str(tmp_path / "opt"))
    return tmp_path / "opt"


def rocm(folder, version):
    layouts.write(folder, {".info/version": version, "lib/libamdhip64.so.7": ""})
    return str(folder)


def chosen(spec, given=None, **options):
    return rocm_for(parse_spec(spec), given, **options)


def test_the_flag_comes_before_rocm_path_and_that_before_opt_rocm(tmp_path, opt_rocm, monkeypatch):
    rocm(opt_rocm, "7.0.2")
    assert chosen("py-jax").version == "7.0.2"
    monkeypatch.setenv("ROCM_PATH", rocm(tmp_path / "module", "7.1.1"))
    assert chosen("py-jax").version == "7.1.1"
    assert chosen("py-jax", rocm(tmp_path / "named", "7.2.0")).version == "7.2.0"


def test_of_several_in_a_folder_the_default_is_first_and_a_spec_chooses(tmp_path):
    folder = str(layouts.make(tmp_path / "sw", "several")[0])
    assert [each.version for each in named_rocms(folder)] == ["7.2.0", "7.2.3"]
    assert chosen("py-jax", folder).version == "7.2.0"
    assert chosen("py-jax ^hip@7.2.3", folder).roots == (f"{folder}/rocm-7.2.3",)
    with pytest.raises(JaxSetupError, match=r"\^hip@10 is not ROCm 7.2.0"):
        chosen("py-jax ^hip@10", folder)


def test_the_cpu_may_be_asked_for_beside_a_rocm_but_not_with_the_flag(opt_rocm):
    given = rocm(opt_rocm, "7.2.0")
    assert chosen("py-jax~rocm") is None
    with pytest.raises(JaxSetupError, match="--rocm contradicts ~rocm"):
        chosen("py-jax~rocm", given)


def test_with_none_it_is_the_cpu_unless_one_is_asked_for():
    assert chosen("py-jax") is None
    with pytest.raises(JaxSetupError, match="needs a ROCm"):
        chosen("py-jax+rocm")


def test_a_bare_version_will_do_only_for_another_machine():
    found = chosen("py-jax", " 7.2.0\r", may_be_elsewhere=True)
    assert (found.version, found.roots) == ("7.2.0", ())
    with pytest.raises(JaxSetupError, match="no such folder"):
        chosen("py-jax", "7.2.0")


def test_a_folder_that_is_named_like_a_version_is_a_folder(tmp_path, monkeypatch):
    rocm(tmp_path / "7.2", "7.2.4")
    monkeypatch.chdir(tmp_path)
    assert chosen("py-jax", "7.2", may_be_elsewhere=True).version == "7.2.4"


def test_for_another_machine_none_never_means_the_cpu():
    with pytest.raises(JaxSetupError, match="ROCm is unknown"):
        chosen("py-jax", may_be_elsewhere=True)


def test_each_version_is_listed_once_and_a_second_copy_is_named(tmp_path, capsys):
    first, copy = (rocm(tmp_path / name, "7.2.0") for name in ("first", "copy"))
    other = rocm(tmp_path / "other", "7.1.1")
    assert [each.roots for each in rocms_in([first, first, copy, other])] == [(first,), (other,)]
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"left out ROCm 7.2.0 at {copy}")
