"""The commands, flags, packages, variants and JSON of each release stay."""

import json
import re
import sys

import pytest

from spack_jax import ROOT
from support import environment, released, run, spacks
from support.in_process import spack_jax

each_release = pytest.mark.parametrize("record", released.RECORDS, ids=lambda path: path.name)


@each_release
def test_every_command_takes_the_same_flags(record):
    now = released.all_flags()
    for command, flags in released.load(record / "flags.json").items():
        assert flags.items() <= now[command].items(), command
        added = [takes for flag, takes in now[command].items() if flag not in flags]
        assert not [takes for takes in added if "required" in takes], command


@pytest.mark.parametrize("record", released.LATER, ids=lambda path: path.name)
def test_every_package_has_its_variants_and_their_defaults(record, tmp_path):
    with spacks.Spack(tmp_path) as spack:
        now = spack.ask("variants")
    for package, variants in released.load(record / "variants.json").items():
        assert variants.items() <= now[package].items(), package


@each_release
@pytest.mark.parametrize("command", released.COMMANDS)
def test_json_output_says_what_it_said(record, command):
    """A new release may add to a list or to an entry, and a reason may be worded anew."""
    env = environment(SPACK_JAX_RELEASES=record / "releases.json")
    before = released.load(record / "outputs.json")[command]
    now = json.loads(spack_jax(*command.split(), env=env).stdout)
    key = "releases" if command.startswith("versions") else "include"
    for entry in before[key] + now[key]:
        entry.pop("warnings", None)
        entry.pop("libraries", None)
        if "reason" in entry:
            entry["reason"] = bool(entry["reason"])
    now[key] = [entry for entry in now[key] if entry in before[key]]
    assert before[key]
    assert now == before


def test_the_quick_marker_of_an_earlier_readme_selects_the_unit_tests():
    files = "tests/unit/test_versions.py", "tests/cli/test_driver.py"
    listing = run(sys.executable, "-m", "pytest", "-m", "quick", "--co", "-q", *files, cwd=ROOT)
    assert set(re.findall(r"(?m)^(\S+)::", listing.stdout)) == {files[0]}
