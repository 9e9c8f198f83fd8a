"""The workflows' own shell steps, with a stand-in for Docker."""

import json
import os
import re
import shutil
import sys

import pytest
import yaml

from spack_jax import ROOT
from support import PYTHON, environment, index, layouts, real, run, snapshot, spacks, trees

WORKFLOWS = {
    path.stem: yaml.safe_load(path.read_text()) for path in ROOT.glob(".github/workflows/*.yml")
}

DOCKER = """#!/bin/bash
echo "$1 ${*: -1}" >> "$DOCKER/calls"
case $1 in
    image | pull) test -e "$DOCKER/image" ;;
    build) touch "$DOCKER/image" ;;
    run)
        # The container gets only the variables that it is given.
        given=()
        while [[ $# -gt 1 ]]; do
            [[ $1 != --env ]] || given+=("$(grep = <<< "$2" || echo "$2=${!2}")")
            shift
        done
        mapfile -t image < "$DOCKER/environment"
        exec env -i "${given[@]}" "${image[@]}" "$1" ;;
esac
"""


def test_actionlint(tmp_path):
    tools = layouts.from_conda("actionlint", "actionlint", "shellcheck") / "bin"
    env = environment(PATH=f"{tools}:{os.environ['PATH']}")
    workflows, scripts = (
        list(ROOT.glob(f".github/{name}/*")) for name in ("workflows", "scripts")
    )
    assert workflows
    page = (ROOT / "docs/guides/ci.md").read_text()
    (tmp_path / "of_the_page.yml").write_text(re.search(r"(?ms)^```yaml\n(.*?)^```", page)[1])
    # The files that it sources are not there yet.
    run(tools / "actionlint", "-ignore=SC1091", tmp_path / "of_the_page.yml", env=env, cwd=ROOT)
    assert scripts
    run(tools / "actionlint", *workflows, env=env, cwd=ROOT)
    run(
        tools / "shellcheck",
        *scripts,
        ROOT / "scripts/test",
        ROOT / "scripts/dev",
        ROOT / ".ci/run",
    )


def test_no_input_is_pasted_into_a_shell():
    jobs = [job for workflow in WORKFLOWS.values() for job in workflow["jobs"].values()]
    scripts = [step["run"] for job in jobs for step in job.get("steps", ()) if "run" in step]
    assert len(scripts) > 5
    assert not any("${{" in script for script in scripts)


class Runner:
    def __init__(self, folder):
        self.docker, self.checkout = folder / "docker", trees.project(folder / "checkout")
        shutil.copytree(ROOT / ".github", self.checkout / ".github")
        layouts.write(self.docker, {"docker": DOCKER, "calls": ""})
        (self.docker / "docker").chmod(0o755)

    def step(self, workflow, job, name, inputs, ok=True):
        """Returns the commands that Docker got."""
        declared = next(iter(WORKFLOWS[workflow][True].values()))[
            "inputs"
        ]  # YAML reads `on` as True
        values = {**{key: each.get("default", "") for key, each in declared.items()}, **inputs}
        job = WORKFLOWS[workflow]["jobs"][job]
        env = {k: values[re.search(r"inputs\.([\w-]+)", v)[1]] for k, v in job["env"].items()}
        env = {k: json.dumps(v) if isinstance(v, bool) else v for k, v in env.items()}
        self.output = self.docker / "output"
        self.output.touch()
        env.update(line.split("=", 1) for line in self.output.read_text().splitlines())
        env.update(GITHUB_ENV=self.output, GITHUB_OUTPUT=self.output, DOCKER=self.docker)
        env["PATH"] = f"{self.docker}:{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
        (script,) = (step["run"] for step in job["steps"] if step.get("name") == name)
        (self.docker / "calls").write_text("")
        done = run("bash", "-ec", script, env=environment(**env), cwd=self.checkout, ok=ok or None)
        assert bool(done.returncode) != ok
        return [line.split()[0] for line in (self.docker / "calls").read_text().splitlines()]


def test_the_image_is_reused_unless_forced_and_pushed_on_request(tmp_path):
    runner = Runner(tmp_path)
    layouts.write(tmp_path, {"repodata/repomd.xml": "<repomd><revision>42</revision></repomd>"})
    with index.files(tmp_path) as url:

        def image(**inputs):
            inputs = {name.replace("_", "-"): value for name, value in inputs.items()}
            inputs.update({"rocm-repo-url": url, "rocm-gpg-key": f"{url}/key"})
            return runner.step("build-wheel", "build", "Reuse or build the image", inputs)

        assert image() == ["image", "pull", "build"]
        assert re.fullmatch(r"IMAGE=spack-jax-build:\d{6}-42\n", runner.output.read_text())
        assert image() == ["image"]
        assert image(force_image=True, push_image=True, image_tag="v2") == ["build", "push"]
        assert runner.output.read_text().endswith(":v2\n")


def test_rocms_packages_are_checked_unless_that_is_turned_off_by_name(tmp_path):
    runner, step = Runner(tmp_path), ("build-wheel", "build", "Reuse or build the image")
    inputs = {"rocm-repo-url": "file:///rocm", "image-tag": "v1"}
    assert runner.step(*step, inputs, ok=False) == []
    assert "build" in runner.step(*step, {**inputs, "unchecked-rocm": True})
    # So that a run with a key never reuses it.
    assert runner.output.read_text() == "IMAGE=spack-jax-build:v1-unchecked\n"


def test_no_password_is_built_into_an_image(tmp_path):
    inputs = {"rocm-repo-url": "file://ada:secret@/rocm", "rocm-gpg-key": "k", "image-tag": "v1"}
    step = "build-wheel", "build", "Reuse or build the image"
    assert Runner(tmp_path).step(*step, inputs, ok=False) == []


@pytest.mark.parametrize("workflow", ["build-rocm", "build-transformer-engine"])
def test_each_dispatch_passes_on_the_key(workflow):
    passed = WORKFLOWS[workflow]["jobs"]["build"]["with"]
    for name in ("rocm-gpg-key", "unchecked-rocm"):
        assert passed[name] == f"${{{{ inputs.{name} }}}}"


@pytest.mark.parametrize(
    "workflow, inputs, pythons",
    [
        ("build-rocm", {"jax": "0.11.0", "rocm": "10.0.0"}, "3.12 3.13 3.14 3.14t"),
        ("build-transformer-engine", {"rocm": "10.1.0"}, "3.12 3.13 3.14"),
    ],
)
def test_the_matrix_step(tmp_path, workflow, inputs, pythons):
    runner = Runner(tmp_path)
    runner.step(workflow, "plan", "Work out the matrix", inputs)
    rows = json.loads(runner.output.read_text().removeprefix("matrix="))["include"]
    assert [row["python"] for row in rows] == pythons.split()
    used = re.findall(r"matrix\.(\w+) ", json.dumps(WORKFLOWS[workflow]["jobs"]["build"]["with"]))
    assert used
    assert set(used) <= set(rows[0])


def test_transformer_engine_is_built_in_the_image_of_jaxs_wheels():
    jax, engine = (
        WORKFLOWS[name]["jobs"]["build"]["with"]
        for name in ("build-rocm", "build-transformer-engine")
    )
    for name in ("image-name", "base-image", "rocm-repo-url"):
        assert engine[name] == jax[name]


def test_build_and_publish(tmp_path, rocm10):
    runner, spack = (
        Runner(tmp_path),
        spacks.Spack(tmp_path, trees.bazel(tmp_path / "bazel"), project=None),
    )
    abi = "cp" + PYTHON.replace(".", "")
    (tmp_path / "pythons").mkdir()
    (tmp_path / f"pythons/{abi}-{abi}").symlink_to(real.numpy_venv())
    image = {
        **spack.variables,
        "SPACK_ROOT": spack.as_root(),
        "ROCM_PATH": rocm10,
        "PATH": "/usr/bin:/bin",
    }
    image.update(MANYLINUX_PYTHONS=tmp_path / "pythons", SPACK_JAX_HOME=tmp_path / "home")
    (runner.docker / "environment").write_text("".join(f"{k}={v}\n" for k, v in image.items()))
    inputs = {"artifact": "jax-rocm-plugin", "jax-version": "0.10.0", "python": PYTHON}
    inputs.update(
        {
            "local-version": "+rocm10.0.0",
            "remote-cache": "grpc://cache",
            "upload-target": tmp_path / "index",
        }
    )
    runner.step("build-wheel", "build", "Reuse or build the image", inputs)

    runner.step("build-wheel", "build", "Build", inputs, ok=False)
    assert "must name its GPUs" in (runner.checkout / "wheelhouse/logs/spack.log").read_text()

    runner.step("build-wheel", "build", "Build", {**inputs, "gpu-targets": "gfx942"})
    logs = [log.read_text() for log in runner.checkout.glob("wheelhouse/logs/py-*")]
    assert len(logs) == 2
    assert all("--remote_cache=grpc://cache" in log for log in logs)
    runner.step("build-wheel", "build", "Publish", inputs)
    published = sorted(path.name.split("-")[:2] for path in tmp_path.glob("index/*/*.whl"))
    assert published == [
        [f"jax_rocm10_{kind}", "0.10.0+rocm10.0.0"] for kind in ("pjrt", "plugin")
    ]

    next(runner.checkout.glob("wheelhouse/*pjrt*")).write_text(
        "another Python's build of the pjrt"
    )
    before = snapshot(tmp_path / "index/jax-rocm10-pjrt")
    runner.step("build-wheel", "build", "Publish", inputs)
    assert before
    assert snapshot(tmp_path / "index/jax-rocm10-pjrt") == before
