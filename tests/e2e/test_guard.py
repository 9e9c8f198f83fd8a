"""The guard in upstream's wheels, on a mock ROCm and on nodes that are made up."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import (
    environment,
    install_wheels,
    layouts,
    net_plugin,
    nodes,
    ranks,
    real,
    run,
    slow,
    tiny,
)

#: The oldest and the newest JAX of each ROCm major.
RELEASES = [
    ("0.4.35", "6.2.4"),
    slow(("0.5.0", "6.3.4")),
    slow(("0.6.0", "7.0.2")),
    slow(("0.12.0", "7.14.0")),
    slow(("0.11.1", "10.0.0")),
    ("0.12.0", "10.1.0"),
]
NEWER = "0.12.1"

#: The mock cannot serve the runtime's shutdown.
DEVICES = "import jax, os; print(jax.devices()[0].platform, flush=True); os._exit(0)"


@dataclass
class Install:
    version: str
    rocm: Path
    site: Path
    #: Where jax and jaxlib are, if not in `site`.
    below: Sequence[Path] = ()

    def job(self, node, code=DEVICES, before=(), **variables):
        python = real.numpy_venv() / "bin/python"
        path = ":".join(map(str, [*before, self.site, *self.below]))
        env = environment(PYTHONPATH=path, **nodes.variables(node), **variables)
        return run(python, "-c", code, env=env, ok=None)

    def failure(self, node, **options):
        done = self.job(node, **options)
        assert done.returncode == 1, done.text
        assert not done.stdout, done.text
        message = done.stderr.rpartition("\nRuntimeError: ")[2]
        assert "cpu" not in message.lower().replace("runs on the cpu or not at all", ""), message
        return message

    def notice(self, node, **options):
        done = self.job(node, **options)
        assert (done.returncode, done.stdout) == (0, "cpu\n"), done.text
        (line,) = done.stderr.splitlines()
        assert line.startswith("JAX runs on the CPU: ")
        return line


@pytest.fixture(scope="module")
def install(request, tmp_path_factory):
    (version, rocm), folder = request.param, tmp_path_factory.mktemp("guard")
    wanted = real.releases(version, rocm)
    real.mock(folder / "rocm", rocm, wanted)
    # The guard is in the plugin and the pjrt. Only the first release's tests change jax itself.
    below = [] if request.param == RELEASES[0] else real.without_gpu(version)
    wheels = real.wheelhouse(folder / "w", wanted[len(below) :])
    install_wheels(wheels, "--prefix", folder / "p", "--rocm", folder / "rocm")
    yield Install(version, folder / "rocm", real.site_of(folder / "p"), below)
    shutil.rmtree(folder)


def on(*releases):
    return pytest.mark.parametrize("install", releases, indirect=True, ids="-rocm".join)


# The first again, so that pytest installs it once.
each_release, one_release = on(*RELEASES), on(RELEASES[0])


@each_release
def test_on_a_gpu_it_says_nothing(install):
    done = install.job("amd", TF_CPP_MIN_LOG_LEVEL=3)
    assert (done.returncode, done.stdout, done.stderr) == (0, "gpu\n", "")


@each_release
def test_a_rocm_that_was_removed(install):
    with nodes.removed(install.rocm):
        message = install.failure("amd")
        assert "shows no AMD GPU" in install.notice("login")
    assert f"{install.rocm} is gone" in message
    assert "(Spack package " in message


@each_release
def test_a_library_that_was_deleted(install):
    (library,) = install.site.glob("jax_plugins/*/*.so")
    with nodes.removed(library):
        assert f"has lost its library {library}" in install.failure("amd")


@each_release
def test_a_newer_jax_installed_over_ours(install):
    newer = [real.unpacked(name, NEWER) for name in ("jaxlib", "jax")]
    message = install.failure("amd", before=newer)
    assert f"_pjrt {install.version} does not go with jaxlib {NEWER}" in message


@each_release
def test_a_gpu_from_the_scheduler_that_the_node_does_not_show(install):
    message = install.failure("login", SLURM_JOB_GPUS="0,1")
    assert "SLURM_JOB_GPUS=0,1" in message
    assert "shows no AMD GPU" in message


@each_release
def test_on_a_login_node_it_prints_one_line(install):
    # JAX calls the plugins in the order of a set. Each seed gives another.
    for seed in (1, 2):
        assert "shows no AMD GPU" in install.notice("login", PYTHONHASHSEED=seed)


@each_release
def test_the_user_may_ask_for_the_cpu_anywhere(install):
    for node in ("amd", "login"):
        done = install.job(node, JAX_PLATFORMS="cpu", SLURM_JOB_GPUS="0")
        assert (done.returncode, done.stdout, done.stderr) == (0, "cpu\n", "")


@one_release
def test_a_newer_jaxlib_alone_is_refused_by_jax_itself(install):
    done = install.job("amd", before=[real.unpacked("jaxlib", NEWER)])
    assert done.returncode == 1
    assert f"jaxlib version {NEWER} is newer" in done.stderr


@one_release
def test_a_user_who_names_the_gpu_gets_the_cause_too(install):
    with nodes.removed(install.rocm):
        assert f"{install.rocm} is gone" in install.failure("amd", JAX_PLATFORMS="rocm")


@one_release
def test_a_program_may_choose_the_cpu_itself(install):
    for setting in ("jax_platforms", "jax_platform_name"):
        with nodes.removed(install.rocm):
            done = install.job(
                "amd", f"import jax; jax.config.update({setting!r}, 'cpu')\n{DEVICES}"
            )
        assert (done.returncode, done.stdout) == (0, "cpu\n"), done.text


@one_release
def test_a_failure_that_is_caught_comes_again(install):
    code = f"import jax\ntry: jax.devices()\nexcept RuntimeError: pass\n{DEVICES}"
    assert "SLURM_JOB_GPUS" in install.failure("login", code=code, SLURM_JOB_GPUS="0")


@one_release
def test_the_plugins_kernels_deleted(install):
    (library,) = install.site.glob("jax_rocm*/_solver.so")
    with nodes.removed(library):
        assert f"has lost its library {library}" in install.failure("amd")


@one_release
def test_the_pjrt_uninstalled(install, tmp_path):
    ours = [*install.site.glob("jax_plugins/*_pjrt"), *install.site.glob("jax_plugins/xla_*")]
    ours += install.site.glob("*_pjrt-*.dist-info")
    for path in ours:
        path.rename(tmp_path / path.name)
    try:
        assert "has no jax_rocm60_pjrt" in install.failure("amd")
    finally:
        for path in ours:
            (tmp_path / path.name).rename(path)


@one_release
def test_a_job_that_was_given_no_gpu_on_a_node_that_has_some(install):
    assert "hides every GPU" in install.notice("amd", FLUX_JOB_ID="f1", ROCR_VISIBLE_DEVICES=-1)
    assert "/dev/kfd does not exist" in install.notice("container", SLURM_JOB_ID=7)
    assert "renderD128 does not exist" in install.notice("others gpu", PBS_JOBID=7)


def settings(text):
    return dict(word.split("=") for word in text.split())


@one_release
@pytest.mark.parametrize(
    "variables",
    [
        "SLURM_JOB_ID=7",
        "SLURM_JOB_ID=7 SLURM_STEP_ID=0 ROCR_VISIBLE_DEVICES=0,1",
        "PBS_JOBID=7.server",
        "PBS_JOBID=7.server CUDA_VISIBLE_DEVICES=",
        "JAX_PLATFORMS=cuda,cpu",
    ],
)
def test_a_gpu_that_it_can_open_whatever_the_scheduler_says(install, variables, tmp_path):
    with nodes.removed(install.rocm):
        done = install.job("amd", TMPDIR=tmp_path, **settings(variables))
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{install.rocm} is gone" in done.stderr


@one_release
def test_a_flux_batch_script_on_a_node_that_has_lost_its_gpus(install):
    variables = settings("FLUX_URI=local:///run/flux FLUX_ENCLOSING_ID=f2 CUDA_VISIBLE_DEVICES=0")
    assert "Flux gave this job a GPU" in install.failure("login", **variables)


@one_release
def test_a_cpu_job_that_was_submitted_from_a_gpu_step(install):
    install.notice("login", **settings("SLURM_JOB_ID=8 SLURM_STEP_ID=0 SLURM_STEP_GPUS=0"))


@one_release
def test_no_setting_of_logging_hides_the_line(install):
    code = f"import logging; logging.basicConfig(level='ERROR'); logging.disable()\n{DEVICES}"
    install.notice("login", code=code)


@each_release
def test_a_script_for_nvidia_gets_the_gpu(install):
    for variables in ("JAX_PLATFORMS=cuda,cpu", "JAX_PLATFORM_NAME=cuda"):
        done = install.job("amd", XLA_PYTHON_CLIENT_ALLOCATOR="cuda_async", **settings(variables))
        assert done.stdout == "gpu\n", done.text


@one_release
def test_a_gpu_that_is_named_on_a_node_with_none(install):
    install.notice("login", JAX_PLATFORMS="cuda,cpu")
    for platforms in ("cuda", "gpu", "rocm,cpu"):
        done = install.job("login", JAX_PLATFORMS=platforms)
        assert done.returncode == 1
        assert f"though JAX_PLATFORMS={platforms} asks for one" in done.stderr


def joining(code):
    """The oldest JAX reads no variable for the address that it listens on."""
    start = "import jax, os; address = os.environ['JAX_COORDINATOR_ADDRESS']\n"
    return f"{start}jax.distributed.initialize(address, coordinator_bind_address=address)\n{code}"


@each_release
def test_a_rank_that_is_shown_one_gpu(install, tmp_path):
    variables = {**ranks.of_slurm(0, 1), "SLURM_LOCALID": 3, "ROCR_VISIBLE_DEVICES": 0}
    address = f"127.0.0.1:{ranks.free_port()}"
    code = f"print(jax.local_devices()[0].local_hardware_id)\n{DEVICES}"
    done = install.job(
        "amd", joining(code), JAX_COORDINATOR_ADDRESS=address, TMPDIR=tmp_path, **variables
    )
    assert done.stdout.endswith("0\ngpu\n"), done.text


@one_release
def test_a_job_gets_the_variables_that_cure_known_faults(install, tmp_path):
    code = "import jax, os; jax.config.update('jax_rocm_visible_devices', '0'); jax.devices()\n"
    code += "print(*map(os.getenv, ['HIP_VISIBLE_DEVICES', 'MIOPEN_USER_DB_PATH']), flush=True)\n"
    variables = {"SLURM_JOB_ID": 7, "TMPDIR": tmp_path}
    done = install.job("two amd", f"{code}os._exit(0)", **variables)
    assert done.stdout == f"0 {next(tmp_path.glob('miopen-*'))}\n", done.text


@on(RELEASES[-1])
@pytest.mark.parametrize(
    "node, has_plugin, said",
    [
        ("slingshot", False, "not Slingshot: it has no network plugin"),
        ("slingshot", True, ""),
        ("infiniband", False, "not InfiniBand: it cannot open /dev/infiniband"),
        slow("unplugged", False, ""),
    ],
)
def test_a_fast_network_that_rccl_cannot_use_is_named_once(
    install, tmp_path, node, has_plugin, said
):
    path = ":".join(map(str, [install.site, *install.below]))
    env = environment(PYTHONPATH=path, TMPDIR=tmp_path, **nodes.variables(node))
    if has_plugin:
        env["NCCL_NET_PLUGIN"] = net_plugin.build(tmp_path)
    code = joining(
        "print(jax.device_count(), flush=True); jax.distributed.shutdown(); os._exit(0)"
    )
    results = ranks.Launch([[real.numpy_venv() / "bin/python", "-c", code]] * 2, env).wait()
    assert [done.stdout[-2:] for done in results] == ["2\n"] * 2, results[0].text
    lines = [line for done in results for line in done.stderr.splitlines() if "sockets" in line]
    assert [said in line for line in lines] == [True] * bool(said)


@one_release
def test_another_rocm_in_place_of_the_bound_one_is_named(install, tmp_path):
    other = shutil.copytree(install.rocm, tmp_path / "other", symlinks=True)
    layouts.write(other, {".info/version": "6.4.1"})
    with nodes.removed(install.rocm):
        done = install.job("amd", LD_LIBRARY_PATH=other / "lib")
    assert done.stdout == "gpu\n"
    assert f"{install.rocm} is gone" in done.stderr
    assert f"ROCm 6.4.1 at {other}" in done.stderr


@one_release
def test_another_rocm_mounted_over_the_bound_one_is_named(install):
    with nodes.replaced(install.rocm / ".info/version", b"6.1.2"):
        done = install.job("amd")
    assert done.stdout == "gpu\n"
    assert "has become ROCm 6.1.2" in done.stderr


@one_release
def test_pips_pjrt_in_place_of_ours(install, tmp_path):
    """It has no hook, and starts the GPU before or after the plugin's guard runs."""
    pips = {"before": [tmp_path, real.unpacked("jax_rocm60_pjrt", install.version)]}
    pips["LD_LIBRARY_PATH"] = install.rocm / "lib"
    for seed in (1, 2, 3):
        done = install.job("amd", JAX_PLATFORMS="rocm", PYTHONHASHSEED=seed, **pips)
        assert done.stdout == "gpu\n", done.text
    (tmp_path / "jax_rocm60_pjrt-0.5.0.dist-info").mkdir()
    assert "jax_rocm60_pjrt 0.5.0 does not go with jaxlib" in install.failure("amd", **pips)


@one_release
def test_nothing_of_it_runs_before_jax_needs_a_device(install):
    code = "import jax, sys; print([name for name in sys.modules if 'jax_plugins.' in name])"
    assert install.job("amd", code).stdout == "[]\n"


@one_release
@pytest.mark.parametrize(
    "name",
    ["_suggest_missing_backends", "_backend_factories", slow("fail_quietly")],
)
def test_a_jax_that_has_changed_inside_still_fails(install, name):
    bridge = install.site / "jax/_src/xla_bridge.py"
    renamed = re.sub(rf"\b{name}\b", "renamed", bridge.read_text())
    with nodes.replaced(bridge, renamed.encode()):
        with nodes.removed(install.rocm):
            done = install.job("amd")
        assert done.returncode == 1
        assert "backend 'rocm'" in done.stderr
        assert install.job("amd").stdout == "gpu\n"
        assert "Slurm gave this job a GPU" in install.job("login", SLURM_JOB_GPUS=0).stderr
        assert "JAX runs on the CPU" in install.job("login").stderr


def test_nvidia_gets_the_same(tmp_path):
    """Upstream's wheels on stand-ins for CUDA, which no GPU can start on."""
    cuda = layouts.nvidia(tmp_path / "nvidia")
    wheels = real.wheelhouse(tmp_path / "w", real.releases(NEWER, "12.9", "cuda")[2:])
    (plugin,) = wheels.glob("*plugin*")
    plugin.unlink()
    tiny.plugin(wheels, NEWER, "cuda12", needs=())
    install_wheels(
        wheels, "--prefix", tmp_path / "p", *(f"--cuda={path}" for path in cuda.values())
    )
    install = Install(NEWER, tmp_path, real.site_of(tmp_path / "p"))
    jax = {"before": [real.unpacked(name, NEWER) for name in ("jax", "jaxlib")]}
    message = install.failure("nvidia", **jax)
    assert "has an NVIDIA GPU" in message
    assert "did not start with CUDA 12.9 at" in message
    assert "shows no NVIDIA GPU, only AMD's" in install.failure("amd", SLURM_JOB_GPUS=0, **jax)
    assert "shows no NVIDIA GPU" in install.notice("login", **jax)
    assert "hides every GPU" in install.notice("nvidia", CUDA_VISIBLE_DEVICES="", **jax)
    done = install.job("login", JAX_PLATFORMS="cuda,cpu", SLURM_GPUS_ON_NODE=1, **jax)
    assert done.returncode == 1
    assert "JAX_PLATFORMS=cuda,cpu asks for one" in done.stderr
    # JAX itself looks for /dev/nvidia0 and /dev/nvidiactl only.
    assert install.job("one of nvidias", JAX_PLATFORMS="cuda,cpu", **jax).returncode == 1
