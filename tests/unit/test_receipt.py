"""The receipt of an installed wheel."""

import json

import pytest

from spack_repo.jax_rocm.common.receipt import RECEIPT, Binding, Receipt, read_receipt
from support import released

PLAIN = Receipt("jax", "0.10.2", "jax-0.10.2-py3-none-any.whl", "0" * 64)
FULL = PLAIN._replace(
    alias="jax_rocm7_plugin",
    binding=Binding("rocm", "10.0.0", ("/opt/hip", "/opt/rocblas")),
    targets=["gfx942"],
    rpath=["/opt/hip/lib"],
    resolved=["/opt/hip/lib/libamdhip64.so.7"],
    loaded=[],
    warnings=["beware"],
)


def read(folder, text):
    (folder / RECEIPT).write_text(text)
    return read_receipt(folder)


@pytest.mark.parametrize(
    "receipt",
    [PLAIN, FULL, FULL._replace(binding=Binding("cuda", "12.9", ("/cuda",)))],
    ids=["plain", "rocm", "cuda"],
)
def test_it_reads_back_as_it_was_written(tmp_path, receipt):
    assert read(tmp_path, json.dumps(receipt.as_json())) == receipt


def test_what_it_does_not_know_is_left_out_of_the_file():
    assert set(PLAIN.as_json()) == {"format", "name", "version", "file", "sha256"}


@pytest.mark.parametrize("name", ["jax", "jaxlib", "jax_rocm7_plugin", "jax_rocm7_pjrt"])
def test_each_of_the_first_release_reads_whole(tmp_path, name):
    text = (released.FIRST / f"receipts/{name}-0.10.2.json").read_text()
    assert read(tmp_path, text).as_json() == json.loads(text)


def test_a_field_of_a_later_release_is_passed_over(tmp_path):
    assert read(tmp_path, json.dumps({**PLAIN.as_json(), "signed_by": "ada"})) == PLAIN


@pytest.mark.parametrize(
    "text",
    [
        "",
        json.dumps(FULL.as_json())[:-9],
        "[1]",
        "null",
        '{"name": "jax"}',
        json.dumps({**PLAIN.as_json(), "rocm": {"version": "7.2.0"}}),
        json.dumps({**PLAIN.as_json(), "rocm": "7.2.0"}),
    ],
    ids=["empty", "cut", "a list", "null", "few fields", "no roots", "a bare version"],
)
def test_a_damaged_one_reads_as_none(tmp_path, text):
    assert read(tmp_path, text) is None


def test_so_does_a_missing_one(tmp_path):
    assert read_receipt(tmp_path) is None
