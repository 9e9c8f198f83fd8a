"""The options that every source build passes, put to a real Bazel 7 on a toy workspace."""

import os

import pytest

from spack_repo.jax_rocm.build_systems.bazel.settings import build_options, startup_options
from support import environment, layouts, run

RULES = """
def _configure(repository):
    repository.file("BUILD", "exports_files(['targets'])")
    repository.file("targets", repository.os.environ.get("TF_ROCM_AMDGPU_TARGETS", "unset"))

configure = repository_rule(_configure, environ = ["TF_ROCM_AMDGPU_TARGETS"])

def _copy(context):
    output = context.actions.declare_file("seen")
    context.actions.run_shell(
        inputs = context.files.source,
        outputs = [output],
        use_default_shell_env = True,
        command = "cat %s > %s" % (context.files.source[0].path, output.path),
    )
    return DefaultInfo(files = depset([output]))

copy = rule(_copy, attrs = {"source": attr.label(allow_files = True)})
"""


@pytest.fixture(scope="module")
def build(folder):
    prefix = layouts.from_conda("bazel-7", "bazel=7")
    workspace = {
        "WORKSPACE": 'load("//:rules.bzl", "configure")\nconfigure(name = "rocm")\n',
        "BUILD": 'load(":rules.bzl", "copy")\ncopy(name = "toy", source = "@rocm//:targets")\n',
        "rules.bzl": RULES,
        ".bazelrc": "common --noenable_bzlmod --experimental_repository_disable_download\n",
        "rocm.bazelrc": "build:rocm --repo_env=TF_ROCM_AMDGPU_TARGETS=from-rc\n",
        "home/.bazelrc": "build --no_such_option\n",
    }
    layouts.write(folder, workspace)
    env = environment(
        HOME=folder / "home",
        JAVA_HOME=prefix / "lib/jvm",
        CONDA_PREFIX=prefix,
        LD_LIBRARY_PATH=prefix / "lib",
        PATH=f"{prefix}/bin:{os.environ['PATH']}",
    )
    start = [
        prefix / "bin/bazel",
        "--bazelrc=rocm.bazelrc",
        *startup_options(folder / "stage"),
    ]

    def call(*options, only_parse=False):
        if only_parse:
            return run(*start, "canonicalize-flags", "--", *options, env=env, cwd=folder).stdout
        run(*start, "build", *options, "//:toy", env=env, cwd=folder)
        return (folder / "bazel-bin/seen").read_text()

    yield call
    run(*start, "shutdown", env=env, cwd=folder)


def test_the_startup_cache_and_job_options(build, folder, monkeypatch):
    for name in ("DISK_CACHE", "REPOSITORY_CACHE"):
        monkeypatch.setenv(f"SPACK_JAX_BAZEL_{name}", str(folder / name))
    build(*build_options(2))
    assert any(folder.glob("DISK_CACHE/ac/*/*"))
    assert (folder / "bazel-bin").resolve().is_relative_to(folder / "stage")


def test_the_remote_options(build, monkeypatch):
    for name in ("REMOTE_CACHE", "REMOTE_EXECUTOR"):
        monkeypatch.setenv(f"SPACK_JAX_BAZEL_{name}", "grpc://farm.invalid")
    options = build_options(2)
    assert set(options) <= set(build(*options, only_parse=True).split())


def test_repo_env_outranks_action_env_and_the_last_one_wins(build):
    action, repo = (
        f"--{kind}_env=TF_ROCM_AMDGPU_TARGETS=from-{kind}" for kind in ("action", "repo")
    )
    assert build(action) == "from-action"
    assert build("--config=rocm", action) == "from-rc"
    assert build(repo, "--config=rocm") == "from-rc"
    assert build("--config=rocm", repo, action) == "from-repo"
