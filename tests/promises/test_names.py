"""The first promise: what a program or a script was written against keeps working."""

import itertools

import pytest

from spack_jax import ROOT, cli
from spack_repo.jax_rocm.wheels import cli as helper
from support import SCRIPTS, released, spacks, surface

each_release = pytest.mark.parametrize("record", released.RECORDS, ids=lambda path: path.name)

#: Public names that no release has yet. Each one is for ever, so add to this on purpose only.
NEW = {
    "Finder.survey_library",
    "JaxRocmPackage.setup_run_environment",
    "Plan.jax",
    "Plan.libraries",
    "Plan.plugin",
    "Table.libraries",
    "Table.trial",
    "Table.tree",
    "Wheel.requirements",
    "spack_jax.release.actions.add_libraries",
    "spack_jax.release.actions.add_listing",
    "spack_repo.jax_rocm.build_system.LibraryPackage",
    "spack_repo.jax_rocm.build_system.library_versions",
    "spack_repo.jax_rocm.build_system.run_shared_module",
    "spack_repo.jax_rocm.packages.jax_venv.package.JaxVenv",
    "spack_repo.jax_rocm.packages.py_absl_py.package.PyAbslPy",
    "spack_repo.jax_rocm.packages.py_chex.package.PyChex",
    "spack_repo.jax_rocm.packages.py_diffrax.package.PyDiffrax",
    "spack_repo.jax_rocm.packages.py_equinox.package.PyEquinox",
    "spack_repo.jax_rocm.packages.py_flax.package.PyFlax",
    "spack_repo.jax_rocm.packages.py_jaxtyping.package.PyJaxtyping",
    "spack_repo.jax_rocm.packages.py_lineax.package.PyLineax",
    "spack_repo.jax_rocm.packages.py_mpi4jax.package.PyMpi4jax",
    "spack_repo.jax_rocm.packages.py_numpyro.package.PyNumpyro",
    "spack_repo.jax_rocm.packages.py_optax.package.PyOptax",
    "spack_repo.jax_rocm.packages.py_optimistix.package.PyOptimistix",
    "spack_repo.jax_rocm.packages.py_orbax_checkpoint.package.PyOrbaxCheckpoint",
    "spack_repo.jax_rocm.packages.py_tensorstore.package.PyTensorstore",
    "spack_repo.jax_rocm.packages.py_transformer_engine_rocm.package.PyTransformerEngineRocm",
    "spack_repo.jax_rocm.packages.py_treescope.package.PyTreescope",
}


def takes_the_same_calls(old, new):
    """`(a, b=)` may become `(a=, b=, c=)`, and nothing may be renamed, moved or required."""
    if "(" not in old or "(" not in new:
        return old == new
    before, now = ([word for word in text.strip("()").split(", ") if word] for text in (old, new))
    return all(
        word in (was, f"{was}=") if was else word.endswith("=") or word.startswith("*")
        for was, word in itertools.zip_longest(before, now)
    )


@pytest.mark.parametrize(
    "new, is_kept",
    [
        ("(a, b=)", True),
        ("(a=, b=, c=)", True),
        ("(a)", False),
        ("(a, b)", False),
        ("(b=, a)", False),
        ("(a, b=, c)", False),
        ("value", False),
        ("gone", False),
    ],
)
def test_what_counts_as_a_break(new, is_kept):
    assert takes_the_same_calls("(a, b=)", new) == is_kept


@each_release
def test_every_function_class_and_constant_is_still_there(record, tmp_path):
    broken = {}
    with spacks.Spack(tmp_path) as spack:
        for module, names in released.load(record / "names.json").items():
            if module.startswith(surface.NEED_SPACK):
                now = spack.ask("describe", str(SCRIPTS), module, list(names))
            else:
                now = surface.describe(module, names)
            for name, old in names.items():
                if not takes_the_same_calls(old, now[name]):
                    broken[f"{module}.{name}"] = f"{old} is now {now[name]}"
    assert not broken


def test_no_name_becomes_public_by_accident():
    promised = {
        (module, name)
        for record in released.RECORDS
        for module, names in released.load(record / "names.json").items()
        for name in names
    }
    names = {name for _, name in promised}
    added = set()
    for module, path in surface.modules(ROOT).items():
        for name in surface.public_names(path):
            owner, _, member = name.partition(".")
            if not member:
                if "._" not in module and not name.isupper() and (module, name) not in promised:
                    added.add(f"{module}.{name}")
            elif owner in names and name not in names:  # the class may be in a private module now
                is_inherited = "Jax" in owner and f"JaxPackage.{member}" in names
                if not is_inherited and member != "catalog":
                    added.add(name)
    assert added == NEW


@each_release
def test_every_command_takes_the_same_flags(record):
    now = {
        **surface.flags(cli.parser(), "spack-jax"),
        **surface.flags(helper.parser(), "install_wheels"),
    }
    for command, flags in released.load(record / "flags.json").items():
        assert flags.items() <= now[command].items(), command
        added = [takes for flag, takes in now[command].items() if flag not in flags]
        assert not [takes for takes in added if "required" in takes], command
