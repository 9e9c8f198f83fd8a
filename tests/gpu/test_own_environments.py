"""The researchers' page, line by line. And a folder computes with its home gone."""

import json
import re
import shutil

import pytest

from spack_jax import ROOT
from support import SCRIPTS, layouts, modules, run, spacks
from support.small_site import UV

PAGE = (ROOT / "docs/guides/using-jax.md").read_text()

TRAIN = """
import jax, optax
weights, optimiser = jax.numpy.ones(4), optax.sgd(0.25)
change, _ = optimiser.update(jax.grad(lambda w: (w * w).sum())(weights), optimiser.init(weights))
print("trained to", optax.apply_updates(weights, change), "on", jax.devices()[0].platform)
"""
TRAINED = "trained to [0.5 0.5 0.5 0.5] on gpu\n"

FLAX = f"import sys; sys.path.append({str(ROOT)!r}); sys.argv[1:] = ['--first-step', 'flax']\n"
FLAX += "import spack_repo.jax_rocm.trials.__main__\n"

FROZEN = "jax==0.4.30\njaxlib==0.4.30\njax-cuda12-plugin==0.4.30\njax_cuda12_pjrt==0.4.30\n"
FROZEN += "nvidia-cublas-cu12==12.5.3.2\njaxtyping\n"

IN_THE_KERNEL = """
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="jax")
client.execute_interactive(open("train.py").read(), timeout=300)
manager.shutdown_kernel()
"""


def blocks(title, language="sh"):
    (section,) = re.findall(rf"(?ms)^## {title}.*?(?=^## )", PAGE)
    return "".join(re.findall(rf"(?ms)^```{language}\n(.*?)^```", section))


def shell(install, setup, script, cwd):
    """With uv on PATH, and a home and a node's disk of its own."""
    for name in ("bin", "node"):
        (cwd / name).mkdir(exist_ok=True)
    if not (cwd / "bin/uv").exists():
        (cwd / "bin/uv").symlink_to(UV)
    env = install.environment(1, TMPDIR=cwd / "node", JUPYTER_DATA_DIR=cwd / "jupyter")
    env.update(PATH=f"{env['PATH']}:{cwd}/bin", UV_CACHE_DIR=f"{cwd}/uv", UV_NO_MANAGED_PYTHON="1")
    return run("bash", "-c", f"{setup}\nset -e\n{script}", env=env, cwd=cwd).stdout


@pytest.fixture(scope="module", params=["folder", "module"])
def researcher(request, install, tmp_path_factory):
    """Runs a script with JAX loaded, in a folder where the page has made `my-venv`."""
    work, setup = tmp_path_factory.mktemp("researcher"), f"source {install.folder}/activate"
    if request.param == "module":
        spacks.require()

        def spack(*arguments):
            run(SCRIPTS / "spack", *arguments, env=install.environment(1))

        setup = modules.of_folder(install.folder, work / "module", spack)
    layouts.write(work, {"train.py": TRAIN, "requirements.txt": FROZEN})
    shell(install, setup, blocks("Add packages") + "pip install optax", work)
    yield lambda script: shell(install, setup, script, work)
    shutil.rmtree(work)


def in_the_venv(title):
    return f"source my-venv/bin/activate\n{blocks(title)}"


def test_load_it(researcher):
    assert re.search(r"passed +jit", researcher(blocks("Load it")))


def test_add_packages(researcher):
    assert researcher("my-venv/bin/python -c 'import numpyro, train'") == TRAINED


def test_a_uv_project_trains_flax(researcher):
    script = f"""{blocks("A uv project")}
        uv run --project my-project python -Bc "{FLAX}"
        uv pip list --python my-project/.venv
    """
    said = researcher(script)
    assert TRAINED in said
    assert re.search(r"flax: the loss fell .* on (?!cpu)", said)
    assert not re.search("cuda|nvidia", said)


def test_a_requirements_file_for_nvidia(researcher):
    script = in_the_venv("A requirements file") + "python -c 'import jaxtyping, train'; pip list"
    said = researcher(f"{script} | grep -c 'cuda\\|nvidia' || true")
    assert said.endswith(f"{TRAINED}0\n")


def test_jupyter(researcher):
    script = f"{in_the_venv('Jupyter')}\ndeactivate\nmy-venv/bin/python -c '{IN_THE_KERNEL}'"
    assert TRAINED in researcher(script)


def test_pallas(researcher):
    said = researcher(f"python - <<'END'\n{blocks('Pallas', 'python')}END")
    assert said == "[1. 2. 3. 4. 5. 6. 7. 8.]\n"


def test_a_venv_on_the_nodes_disk(researcher):
    script = (
        f'{in_the_venv("Large jobs")}\n"$TMPDIR/venv/bin/python" train.py; rm -r wheels node/*'
    )
    assert researcher(script).endswith(TRAINED)


@pytest.mark.parametrize("engine", ["spack", "venv"])
def test_with_its_home_gone_a_folder_computes_goes_back_and_serves_uv(install, tmp_path, engine):
    env = install.environment(1, SPACK_JAX_HOME=spacks.new_home(tmp_path / "home"))

    def spack_jax(*arguments, **more):
        return run(SCRIPTS / "spack-jax", *arguments, env={**env, **more}, cwd=tmp_path).stdout

    releases = json.loads(spack_jax("versions", "--json"))["releases"]
    newest, older, *_ = (each["version"] for each in releases if each["fits"])
    for version in (newest, older):
        spack_jax("install", f"py-jax@={version}+rocm", f"--engine={engine}")
    shutil.rmtree(tmp_path / "home")

    code = "import jax; y = jax.jit(lambda x: x + x)(1.0); "
    code += "print(jax.__version__, y, y.device.platform)"
    setup = "source jax-env/activate"
    assert shell(install, setup, f"python -c '{code}'", tmp_path) == f"{older} 2.0 gpu\n"
    no_network = {"PIP_NO_INDEX": "1", "GIT_ALLOW_PROTOCOL": "none"}
    assert "on cpu" not in spack_jax("rollback", **no_network)
    shutil.rmtree(tmp_path / "home")
    script = f"uv init -q --bare; uv add -q jax; python -c '{code}'; uv run python -c '{code}'"
    assert shell(install, setup, script, tmp_path) == f"{newest} 2.0 gpu\n" * 2
