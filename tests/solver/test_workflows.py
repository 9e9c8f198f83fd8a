"""The workflows' own shell steps, with stand-ins for Docker and for what the Dockerfile runs."""

import hashlib
import json
import os
import re
import shlex
import shutil
import sys

import pytest
import yaml

from spack_jax import ROOT
from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.common.projects import Project
from spack_repo.jax_rocm.table.loading import load_table
from support import PYTHON, environment, index, layouts, real, run, snapshot, spacks, trees

WORKFLOWS = {
    path.stem: yaml.safe_load(path.read_text()) for path in ROOT.glob(".github/workflows/*.yml")
}

DOCKER = """#!/bin/bash
echo "$1 ${*: -1}" >> "$DOCKER/calls"
case $1 in
    image | pull) test -e "$DOCKER/image" ;;
    build)
        touch "$DOCKER/image"
        while [[ $# -gt 1 ]]; do
            [[ $1 != --build-arg ]] || grep = <<< "$2" || echo "$2=${!2}"
            shift
        done > "$DOCKER/arguments" ;;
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

# An imagined repository: ROCm 7.2.0, and two patch releases of 7.14 and 10.0. Like dnf, it takes
# the newest package of a name unless the version follows the name.
DNF = r"""#!/bin/bash
[[ $1 == install ]] || exit 0
for package in "${@:3}"; do
    echo "$package" >> "$TOP/installed"
    case $package in
        numactl-devel | libatomic | libquadmath) continue ;;
        rocm | rocm-dev | rocm-ml-sdk | rocm-dev7.2.0 | rocm-ml-sdk7.2.0)
            version=7.2.0-43 folder=rocm-7.2.0
            ln -sfn $folder "$TOP/opt/rocm" ;;
        amdrocm-core-sdk7.14-7.14.[01]) version=${package##*-} folder=rocm/core-7.14 ;;
        amdrocm-core-sdk10.0-10.0.[01]) version=${package##*-} folder=rocm/core-10.0 ;;
        amdrocm-core-sdk10.0 | amdrocm-core-sdk10.0-gfx942) version=10.0.1 folder=rocm/core-10.0 ;;
        *) echo "No match for argument: $package" >&2; exit 1 ;;
    esac
    test -e "$TOP/etc/yum.repos.d/rocm.repo" || exit
    mkdir -p "$TOP/opt/$folder/.info"
    echo "$version" > "$TOP/opt/$folder/.info/version"
done
"""

CURL = """#!/bin/bash
echo "${*: -1}" >> "$TOP/downloaded"
while [[ $1 != --output ]]; do shift; done
printf %s "$DOWNLOAD" > "$2"
"""

BAZEL = "#!/bin/sh\necho bazel\n"
IMAGE_STEP = "build-wheel", "build", "Reuse or build the image"
REPOSITORY = {"rocm-repo-url": "file:///rocm", "rocm-gpg-key": "file:///key"}

#: The first major version of each action that declares Node 24. GitHub has removed Node 20.
FIRST_ON_NODE_24 = {
    "actions/checkout": 5,
    "actions/setup-python": 6,
    "actions/upload-artifact": 6,
    "mamba-org/setup-micromamba": 3,
}

#: The inputs of build-wheel.yml that mean nothing for what each dispatch workflow builds.
INAPPLICABLE = {
    "build-rocm": {"cuda-version", "aiter-url"},
    "build-transformer-engine": {"cuda-version", "xla-main", "artifact"},
}


def inputs_of(workflow):
    return next(iter(WORKFLOWS[workflow][True].values()))["inputs"]  # YAML reads `on` as True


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


def test_each_action_has_one_version_and_it_runs_on_node_24():
    paths = [*ROOT.glob(".github/workflows/*"), *ROOT.glob("docs/**/*.md")]
    text = "".join(path.read_text() for path in paths)
    used = set(re.findall(r"uses: ([\w/.-]+)@(\S+)", text))
    assert sorted(action for action, _ in used) == sorted(FIRST_ON_NODE_24)
    for action, version in used:
        assert versions.numbers(version.removeprefix("v"))[0] >= FIRST_ON_NODE_24[action], action


class Runner:
    def __init__(self, folder):
        self.docker, self.checkout = folder / "docker", trees.project(folder / "checkout")
        shutil.copytree(ROOT / ".github", self.checkout / ".github")
        layouts.write(self.docker, {"docker": DOCKER, "calls": ""})
        (self.docker / "docker").chmod(0o755)

    def step(self, workflow, job, name, inputs, ok=True):
        """Returns the commands that Docker got."""
        declared = inputs_of(workflow)
        assert set(inputs) <= set(declared)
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
        self.stderr = done.stderr
        return [line.split()[0] for line in (self.docker / "calls").read_text().splitlines()]


class Image:
    """Runs the Dockerfile's lines in a folder, with the arguments that the workflow gives."""

    def __init__(self, folder, machine="x86_64"):
        self.runner, self.top = Runner(folder), folder / "top"
        for name in ("etc/yum.repos.d", "opt", "usr/local/bin", "bin"):
            (self.top / name).mkdir(parents=True)
        for name, text in {
            "dnf": DNF,
            "curl": CURL,
            "uname": f"#!/bin/sh\necho {machine}",
        }.items():
            (self.top / "bin" / name).write_text(text)
            (self.top / "bin" / name).chmod(0o755)
        # Only these, so that a Bazel of this machine is not taken for the base image's.
        for name in ("cat", "chmod", "ln", "mkdir", "sha256sum"):
            (self.top / "bin" / name).symlink_to(shutil.which(name))

    def _inside(self, text):
        return re.sub(r"(?<![\w/])(?=/(etc|opt|usr)/)", str(self.top), text)

    def build(self, inputs, ok=True, **base_variables):
        """Returns what the lines printed."""
        self.runner.step(*IMAGE_STEP, {**inputs, "image-tag": "v1"})
        arguments = self._inside((self.runner.docker / "arguments").read_text())
        given = dict(line.split("=", 1) for line in arguments.splitlines())
        text = self._inside((self.runner.checkout / ".github/Dockerfile").read_text())
        text = re.sub(r"\b[0-9a-f]{64}\b", hashlib.sha256(BAZEL.encode()).hexdigest(), text)
        script = []
        for kind, rest in re.findall(r"(?m)^(ARG|RUN|ENV) (.*)", text.replace("\\\n", "")):
            name = rest.partition("=")[0]
            if kind == "RUN":
                script.append(f"/bin/sh -c {shlex.quote(rest)}")
            elif kind == "ARG" and name in given:
                script.append(f"export {name}={shlex.quote(given.pop(name))}")
            else:
                script.append(f"export {rest}")
        assert not given, "the Dockerfile does not declare these"
        script.append('printf %s "$ROCM_PATH" > "$TOP/rocm_path"')
        env = {"PATH": f"{self.top}/usr/local/bin:{self.top}/bin", "TOP": str(self.top)}
        env.update({"DOWNLOAD": BAZEL, **base_variables})
        return run("/bin/sh", "-ec", "\n".join(script), env=env, cwd=self.top, ok=ok).text

    def lines(self, name):
        return (self.top / name).read_text().replace(str(self.top), "").splitlines()

    def rocm_packages(self):
        return " ".join(name for name in self.lines("installed") if "rocm" in name)


@pytest.mark.parametrize(
    "version, named, packages, folder",
    [
        ("7.2.0", "", "rocm-dev7.2.0 rocm-ml-sdk7.2.0", "/opt/rocm-7.2.0"),
        ("7.14.0", "", "amdrocm-core-sdk7.14-7.14.0", "/opt/rocm/core-7.14"),
        ("10.0.0", "", "amdrocm-core-sdk10.0-10.0.0", "/opt/rocm/core-10.0"),
        ("7.2", "", "rocm-dev rocm-ml-sdk", "/opt/rocm"),
        ("10.0", "", "amdrocm-core-sdk10.0", "/opt/rocm/core-10.0"),
        ("", "", "rocm", "/opt/rocm"),
        ("7.2.0", " rocm\nrocm-dev", "rocm rocm-dev", "/opt/rocm-7.2.0"),
        ("10.0.1rc1", "amdrocm-core-sdk10.0", "amdrocm-core-sdk10.0", "/opt/rocm/core-10.0"),
    ],
)
def test_the_image_has_the_rocm_that_was_asked_for(tmp_path, version, named, packages, folder):
    image = Image(tmp_path)
    image.build({**REPOSITORY, "rocm-version": version, "rocm-packages": named})
    assert image.rocm_packages() == packages
    assert image.lines("rocm_path") == [folder]
    assert "gpgcheck=1" in image.lines("etc/yum.repos.d/rocm.repo")


@pytest.mark.parametrize(
    "version, named, fault",
    [
        ("10.0.0", "amdrocm-core-sdk10.0-gfx942", "is not ROCm 10.0.0, but 10.0.1"),
        ("7.1", "", "is not ROCm 7.1, but 7.2.0-43"),
        ("10.0.0", "rocm", "is not ROCm 10.0.0, but missing"),
        ("10.1.0", "", "No match for argument: amdrocm-core-sdk10.1-10.1.0"),
        ("", "* $(a)", "No match for argument: *"),
    ],
)
def test_no_image_is_made_with_another_rocm(tmp_path, version, named, fault):
    inputs = {**REPOSITORY, "rocm-version": version, "rocm-packages": named}
    assert fault in Image(tmp_path).build(inputs, ok=False)


def test_with_no_repository_the_base_image_keeps_its_rocm(tmp_path):
    image = Image(tmp_path)
    image.build({}, ROCM_PATH="/own")
    assert image.rocm_packages() == ""
    assert image.lines("rocm_path") == ["/own"]


@pytest.mark.parametrize(
    "inputs, fault",
    [
        ({"rocm-version": "10"}, "MAJOR.MINOR.PATCH"),
        ({"rocm-version": "7.2.0; a", "rocm-packages": "rocm"}, "MAJOR.MINOR.PATCH"),
        ({"rocm-version": "10.0.0rc1"}, "name them in rocm-packages"),
        ({"rocm-version": "10.0.0", "rocm-repo-url": ""}, "give its URL as rocm-repo-url"),
        ({"rocm-packages": "rocm --nogpgcheck"}, "is an option"),
        ({"rocm-gpg-key": "file:///key\ngpgcheck=0"}, "line break"),
    ],
)
def test_bad_input_is_refused_before_docker_starts(tmp_path, inputs, fault):
    runner = Runner(tmp_path)
    assert runner.step(*IMAGE_STEP, {**REPOSITORY, "image-tag": "v1", **inputs}, ok=False) == []
    assert fault in runner.stderr


@pytest.mark.parametrize("machine, named", [("x86_64", "x86_64"), ("aarch64", "arm64")])
def test_the_image_has_the_bazel_of_the_newest_jax(tmp_path, machine, named):
    image = Image(tmp_path, machine)
    image.build({})
    trees = load_table().trees(Project("plugin", "rocm"))
    version = max((tree.bazel for tree in trees), key=versions.numbers)
    (url,) = image.lines("downloaded")
    assert url.endswith(f"/{version}/bazel-{version}-linux-{named}")
    assert run(image.top / "usr/local/bin/bazel").stdout == "bazel\n"
    image.build({})  # now as a base image that has a Bazel
    assert image.lines("downloaded") == [url]


def test_a_bazel_with_another_checksum_is_refused(tmp_path):
    assert "FAILED" in Image(tmp_path).build({}, ok=False, DOWNLOAD="damaged")


def test_the_tag_changes_with_what_is_in_the_image(tmp_path):
    runner, inputs = Runner(tmp_path), {**REPOSITORY, "rocm-version": "10.0.0"}

    def digest(changes):
        runner.step(*IMAGE_STEP, {**inputs, **changes})
        return re.split("[:-]", runner.output.read_text())[-1]

    changes = {
        "rocm-version": "10.0.1",
        "rocm-packages": "amdrocm-core-sdk10.0-gfx942",
        "rocm-repo-url": "file:///mirror",
        "rocm-gpg-key": "file:///another",
        "base-image": "another",
    }
    digests = [digest({}), *(digest({name: value}) for name, value in changes.items())]
    assert digest({"python": "3.14", "gpu-targets": "gfx950"}) == digests[0]
    with open(runner.checkout / ".github/Dockerfile", "a") as file:
        file.write("RUN true\n")
    digests.append(digest({}))
    assert len(set(digests)) == len(digests)


def test_the_image_is_reused_unless_forced_and_pushed_on_request(tmp_path):
    runner = Runner(tmp_path)
    layouts.write(tmp_path, {"repodata/repomd.xml": "<repomd><revision>42</revision></repomd>"})
    with index.files(tmp_path) as url:

        def image(**inputs):
            inputs = {name.replace("_", "-"): value for name, value in inputs.items()}
            inputs.update({"rocm-repo-url": url, "rocm-gpg-key": f"{url}/key"})
            return runner.step(*IMAGE_STEP, inputs)

        assert image() == ["image", "pull", "build"]
        assert re.fullmatch(r"IMAGE=spack-jax-build:\d{6}-42-\w{8}\n", runner.output.read_text())
        assert image() == ["image"]
        assert image(force_image=True, push_image=True, image_tag="v2") == ["build", "push"]
        assert runner.output.read_text().endswith(":v2\n")


def test_rocms_packages_are_checked_unless_that_is_turned_off_by_name(tmp_path):
    runner = Runner(tmp_path)
    inputs = {"rocm-repo-url": "file:///rocm", "image-tag": "v1"}
    assert runner.step(*IMAGE_STEP, inputs, ok=False) == []
    assert "build" in runner.step(*IMAGE_STEP, {**inputs, "unchecked-rocm": True})
    # So that a run with a key never reuses it.
    assert runner.output.read_text() == "IMAGE=spack-jax-build:v1-unchecked\n"


def test_no_password_is_built_into_an_image(tmp_path):
    inputs = {"rocm-repo-url": "file://ada:secret@/rocm", "rocm-gpg-key": "k", "image-tag": "v1"}
    assert Runner(tmp_path).step(*IMAGE_STEP, inputs, ok=False) == []


@pytest.mark.parametrize("workflow", INAPPLICABLE)
def test_each_dispatch_can_set_every_input_of_the_build(workflow):
    jobs, declared = WORKFLOWS[workflow]["jobs"], inputs_of(workflow)
    (script,) = (step["run"] for step in jobs["plan"]["steps"] if "run" in step)
    # An input that filters the matrix comes back in the column of that name.
    columns = {
        column: jobs["plan"]["env"][variable]
        for column, variable in re.findall(r'--(\w+)="\$(\w+)"', script)
    }
    sources = {}
    for name, value in jobs["build"]["with"].items():
        through_matrix = columns.get(value.removeprefix("${{ matrix.").removesuffix(" }}"), value)
        sources[name] = re.findall(r"inputs\.([\w-]+)", through_matrix)
    wanted = set(inputs_of("build-wheel")) - INAPPLICABLE[workflow]
    expected = {name: [re.sub("^(jax|rocm)-version$", r"\1", name)] for name in wanted}
    assert {name: found for name, found in sources.items() if found} == expected
    assert sorted(declared) == sorted(name for (name,) in expected.values())
    assert len(declared) <= 25  # GitHub's limit


def test_the_build_uses_each_of_its_inputs():
    used = re.findall(r"inputs\.([\w-]+)", json.dumps(WORKFLOWS["build-wheel"]["jobs"]))
    assert set(used) == set(inputs_of("build-wheel"))


@pytest.mark.parametrize(
    "workflow, inputs, pythons",
    [
        ("build-rocm", {"jax": "0.11.0", "rocm": "10.0.0"}, "3.12 3.13 3.14 3.14t"),
        ("build-rocm", {"jax": "0.11.0", "rocm": "10.0.0", "artifact": "jax-rocm-pjrt"}, "3.12"),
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
    for name in ("image-name", "base-image", "rocm-repo-url", "rocm-version", "rocm-packages"):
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
    runner.step(*IMAGE_STEP, inputs)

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
