"""What the guard sets for a job."""

import os

import pytest

from spack_repo.jax_rocm.guard import remedies

STEP = "SLURM_STEP_NODELIST=n SLURM_PROCID=5 SLURM_NTASKS=8 SLURM_LOCALID=5"
HAS_MIOPEN = {"MIOPEN_USER_DB_PATH": "/a", "MIOPEN_CUSTOM_CACHE_DIR": "/b"}
BUFFERS = "--xla_gpu_enable_command_buffer="


def made(variables="", jax="0.10.2", rocm="7.2.0", gpu="rocm", gpus=("gfx90a",) * 8, **config):
    env = {**HAS_MIOPEN, **dict(word.split("=", 1) for word in variables.split())}
    found = remedies.for_process(remedies.Process(gpu, jax, rocm, gpus, config, env))
    return {each.name: each.value for each in found}


@pytest.mark.parametrize(
    "case, expected",
    [
        ({}, {}),
        ({"rocm": ""}, {}),
        ({"rocm": "7.12.0"}, {"AMD_COMGR_NAMESPACE": "1"}),
        ({"rocm": "7.12.0", "variables": "AMD_COMGR_NAMESPACE=0"}, {}),
        ({"jax": "0.8.2"}, {}),
        ({"jax": "0.8.2", "gpus": ["gfx950"]}, {"AMD_COMGR_NAMESPACE": "1"}),
        ({"variables": "XLA_PYTHON_CLIENT_ALLOCATOR=platform"}, {}),
        ({"variables": "XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async", "gpu": "cuda"}, {}),
        (
            {"variables": "XLA_PYTHON_CLIENT_ALLOCATOR=CUDA_ASYNC"},
            {"XLA_PYTHON_CLIENT_ALLOCATOR": "default"},
        ),
        ({"variables": "LLVM_PATH=/ HIP_DEVICE_LIB_PATH=/nothing"}, {"HIP_DEVICE_LIB_PATH": ""}),
        ({"variables": "LLVM_PATH=/nothing"}, {"LLVM_PATH": ""}),
        ({"variables": "PBS_JOBID=7 CUDA_VISIBLE_DEVICES="}, {"CUDA_VISIBLE_DEVICES": ""}),
        ({"jax_cuda_visible_devices": "2"}, {"jax_rocm_visible_devices": "2"}),
    ],
)
def test_what_is_set_and_what_stays(case, expected):
    assert made(**case) == expected


@pytest.mark.parametrize(
    "theirs, expected",
    [("", BUFFERS), ("--a=1", f"--a=1 {BUFFERS}"), (f"{BUFFERS}FUSION", None), ("a.txt", None)],
)
def test_a_flag_is_added_to_the_users(theirs, expected):
    assert made(f"XLA_FLAGS={theirs}", "0.9.1.post6", "7.13.0").get("XLA_FLAGS") == expected


@pytest.mark.parametrize(
    "given, expected",
    [
        *(("cuda,cpu", "rocm,cpu"), ("CUDA, cpu", "rocm,cpu"), ("gpu", "rocm")),
        *(("cuda,rocm", "rocm"), ("rocm,cpu", None), ("cpu,cuda", None), ("tpu", None)),
        *(("ROCm, CPU", "rocm,cpu"), ("rocm,cuda", None)),
    ],
)
def test_platforms_of_a_script_for_nvidia(given, expected):
    assert made(jax_platforms=given).get("jax_platforms") == expected


@pytest.mark.parametrize(
    "masks, expected",
    [
        ("", {}),
        ("ROCR=0,1,2,3,4,5,6,7 CUDA=0,1,2,3,4,5,6,7", {}),
        ("ROCR=5", {"jax": "0"}),
        ("HIP=5", {"jax": "0"}),
        ("ROCR=5 CUDA=0,1,2,3,4,5,6,7", {"jax": "0"}),
        ("ROCR=5 CUDA=5", {"CUDA": "0", "jax": "0"}),
        ("ROCR=2,3 HIP=2,3", {"HIP": "0,1", "jax": "1"}),
        ("ROCR=GPU-8932f937", {"jax": "0"}),
    ],
)
def test_each_rank_gets_a_gpu_that_it_is_shown(masks, expected):
    found = made(f"{STEP} {masks.replace('=', '_VISIBLE_DEVICES=')}", jax_rocm_visible_devices="5")
    assert {name.partition("_")[0]: value for name, value in found.items()} == expected


def test_a_gpu_that_the_program_named_itself_is_not_changed():
    assert made(f"{STEP} ROCR_VISIBLE_DEVICES=5", jax_rocm_visible_devices="3") == {}


@pytest.mark.parametrize(
    "masks, expected",
    [
        ("", {"HIP_VISIBLE_DEVICES": "5"}),
        ("CUDA_VISIBLE_DEVICES=7,6,5,4,3,2,1,0", {"CUDA_VISIBLE_DEVICES": "2"}),
        ("HIP_VISIBLE_DEVICES=5", {"jax_rocm_visible_devices": "0"}),
    ],
)
def test_rocm_6s_jax_is_shown_one_gpu(masks, expected):
    assert made(f"{STEP} {masks}", "0.5.0", "6.3.4", jax_rocm_visible_devices="5") == expected
    assert made(masks, "0.5.0", "6.3.4") == {}


def test_miopens_folder_is_the_users_alone(tmp_path):
    def folder(variables=f"SLURM_JOB_ID=7 TMPDIR={tmp_path}"):
        found = made(f"MIOPEN_USER_DB_PATH= {variables}")
        assert set(found) <= {"MIOPEN_USER_DB_PATH"}
        return found.get("MIOPEN_USER_DB_PATH")

    assert not folder(f"TMPDIR={tmp_path}")
    first = folder()
    assert (os.path.dirname(first), os.stat(first).st_mode & 0o777) == (str(tmp_path), 0o700)
    assert folder() == first
    os.chmod(first, 0o777)
    assert folder() != first
    os.rmdir(first)
    os.symlink(tmp_path, first)
    assert folder() != first


def test_a_plugin_on_the_library_path_is_named(tmp_path):
    (tmp_path / "librccl-net.so").touch()
    variables = f"{STEP} SLURM_STEP_NUM_NODES=2 LD_LIBRARY_PATH=/no:{tmp_path}"
    assert made(variables) == {"NCCL_NET_PLUGIN": f"{tmp_path}/librccl-net.so"}
    assert made(f"{variables} NCCL_NET_PLUGIN=none") == made(variables, rocm="6.2.4") == {}
