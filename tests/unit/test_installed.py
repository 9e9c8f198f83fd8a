"""Which distributions some folders hold, going by the names of their metadata folders."""

from spack_repo.jax_rocm.common import installed
from support import layouts

SITE = "lib/python3.12/site-packages"


def names(found):
    return list(map(str, found))


def test_a_dist_info_gives_the_name_and_the_version(tmp_path):
    layouts.write(tmp_path, {"ML_Dtypes-0.5.1+site.1.dist-info/METADATA": "", "ml_dtypes.py": ""})
    assert names(installed.distributions([tmp_path])) == ["ml_dtypes 0.5.1+site.1"]


def test_an_egg_info_counts_for_what_python_imports(tmp_path):
    checkout = {"jax.egg-info/PKG-INFO": "Name: jax\nVersion: 0.9.0.dev1\n\nVersion: of the text"}
    layouts.write(tmp_path, {"numpy-1.26.4-py3.12.egg-info": "", **checkout})
    assert names(installed.importable([tmp_path]).values()) == ["jax 0.9.0.dev1", "numpy 1.26.4"]
    assert installed.distributions([tmp_path]) == []


def test_the_first_on_the_path_wins(tmp_path):
    layouts.write(tmp_path, {f"{v}/jax-{v}.dist-info/METADATA": "" for v in ("1.0", "2.0")})
    for path in (["1.0", "2.0"], ["2.0", "1.0"]):
        found = installed.importable([tmp_path / "gone", *(tmp_path / name for name in path)])
        assert found["jax"].version == path[0]


def test_an_empty_entry_of_the_path_is_the_current_folder(tmp_path, monkeypatch):
    layouts.write(tmp_path, {"jax-1.0.dist-info/METADATA": ""})
    monkeypatch.chdir(tmp_path)
    assert list(installed.importable([""])) == ["jax"]


def test_a_signpost_is_listed_and_hides_no_wheel(tmp_path):
    signpost = f"venv/{SITE}/jax-1.0.dist-info/{installed.SIGNPOST}"
    layouts.write(tmp_path, {signpost: "", "store/jax-1.0.dist-info/METADATA": ""})
    path = [tmp_path / "venv" / SITE, tmp_path / "store"]
    assert [each.is_signpost for each in installed.distributions(path)] == [True, False]
    assert installed.importable(path)["jax"].dist_info.parent == tmp_path / "store"
    assert installed.in_prefix(tmp_path / "venv") == []


def test_a_lib64_that_is_a_link_is_not_read_twice(tmp_path):
    layouts.write(tmp_path, {f"{SITE}/jax-1.0.dist-info/METADATA": ""})
    (tmp_path / "lib64").symlink_to("lib")
    (only,) = installed.in_prefix(tmp_path)
    assert only.dist_info.parent == tmp_path / SITE


def test_a_lib64_of_its_own_is_read_too(tmp_path):
    compiled = "lib64/python3.12/site-packages/jaxlib-1.0.dist-info/METADATA"
    layouts.write(tmp_path, {f"{SITE}/jax-1.0.dist-info/METADATA": "", compiled: ""})
    assert sorted(names(installed.in_prefix(tmp_path))) == ["jax 1.0", "jaxlib 1.0"]


def test_its_files_are_those_of_its_record(tmp_path):
    record = 'a/core.so.1,,\n"a/b,c.py",,\n\n../bin/a,,\na/gone.pyc,,\n'
    layouts.write(tmp_path / "site", {"a-1.dist-info/RECORD": record, "a/core.so.1": ""})
    (found,) = installed.distributions([tmp_path / "site"])
    assert found.libraries == [tmp_path / "site/a/core.so.1"]
    assert installed.lost_files(found.files) == [f"{tmp_path}/site/a/b,c.py", f"{tmp_path}/bin/a"]


def test_one_with_no_record_has_no_files_and_no_receipt(tmp_path):
    layouts.write(tmp_path, {"numpy-1.26.4.egg-info": ""})
    found = installed.importable([tmp_path])["numpy"]
    assert found.files == []
    assert found.receipt is None
