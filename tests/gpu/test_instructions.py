"""Single instructions on the emulator: those that JAX's results would not show to be wrong."""

import re
from pathlib import Path

import pytest

from emulator import debian, machine, topology
from support import environment, run

#: What v0 holds after each, with values that follow from AMD's manual. It starts as 0xaaaabbbb.
#: v1 to v3 start as listed, v[4:5] is the address of a zero in memory, and s20 is free.
RESULTS = {
    "v_lshlrev_b16 v0, 4, v1": ([0x1111_F234], 0x2340),
    "v_mad_u16 v0, v1, v2, v3": ([3, 5, 1], 0xAAAA_0010),
    "v_mad_i16 v0, v1, v2, v3 op_sel:[1,0,0,1] clamp": ([0x8000_0001, 2, 0], 0x8000_BBBB),
    "v_add_f16 v0, 0.5, v1": ([0x3C00], 0x3E00),
    "v_add_f32 v0, v1, v1 clamp": ([0x3F40_0000], 0x3F80_0000),
    "v_min_f32 v0, 0, v1": ([0x8000_0000], 0x8000_0000),
    "v_fract_f32 v0, v1": ([0x8080_0000], 0x3F7F_FFFF),
    "v_cvt_pkrtz_f16_f32 v0, v1, v2": ([0x3FFF_FFFF, 0xC800_0000], 0xFBFF_3FFF),
    "v_mov_b32_sdwa v0, sext(v1) dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1": (
        [0x8000],
        0xFF80_BBBB,
    ),
    "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT": ([0x1280], 0xFFFF_8000),
    "v_pk_sub_u16 v0, v1, v2 op_sel:[1,0] clamp": ([0x0005_0001, 0x0009_0002], 3),
    "v_fma_mixhi_f16 v0, v1, -v2, v3 op_sel:[1,0,0] op_sel_hi:[1,0,1]": (
        [0x4000_0000, 0x4040_0000, 0x3C00],
        0xC500_BBBB,
    ),
    "v_dot4_i32_i8 v0, v1, v2, v3": ([0xFF02_0304, 0x0501_0101, 10], 14),
    "s_bfe_i32 s20, 48, 0x30003; v_mov_b32 v0, s20": ([], 0xFFFF_FFFE),
    "s_lshl3_add_u32 s20, 5, 2; v_mov_b32 v0, s20": ([], 42),
    "s_set_gpr_idx_on 2, gpr_idx(SRC0); v_mov_b32 v0, v1; s_set_gpr_idx_off": ([1, 2, 3], 3),
    "flat_store_dword v[4:5], v1; flat_load_sbyte_d16_hi v0, v[4:5]": ([0x80], 0xFF80_0000),
    "flat_atomic_cmpswap v[4:5], v[2:3]; flat_load_dword v0, v[4:5]": ([0, 7, 0], 7),
    "ds_write_b32 v1, v2; ds_cmpst_b32 v1, v2, v3; ds_dec_rtn_u32 v0, v1, v2": ([0, 4, 9], 9),
}
RESULTS_ON_GFX942 = {
    "v_cvt_pk_fp8_f32 v0, v1, v2 op_sel:[0,0,1]": ([0xBF98_0000, 0x4378_0000], 0x80C2_BBBB),
    "v_cvt_f32_bf8_sdwa v0, v1 src0_sel:BYTE_2": ([0x0001_0000], 0x3700_0000),
}

ONE_CASE = """
asm volatile("v_mov_b32 v0, 0xaaaabbbb; {setup}; v_mov_b32 v4, %1; v_mov_b32 v5, %2; {text};"
             "v_mov_b32 %0, v0"
             : "=v"(result) : "v"(unsigned(size_t(words))), "v"(unsigned(size_t(words) >> 32))
             : "v0", "v1", "v2", "v3", "v4", "v5", "s20", "scc", "m0", "memory");
*words++ = result;
"""

#: Counts the values that it sees come, and those whose halves differ.
POLL = """
unsigned changes = 0, torn = 0;
for (unsigned long last = 0; changes < 2000 && !torn;) {
  unsigned long both = *(volatile unsigned long*)words;
  torn += __any(unsigned(both) != both >> 32);
  changes += __any(both != last);
  last = both;
}
words[3] = torn;
words[2] = 1;
"""


@pytest.fixture
def launch(emulated):
    machine.set_up()

    def launch(body, *arguments, target="gfx90a", ok=True):
        variables = {"EMULATOR_TARGET": target, "LD_LIBRARY_PATH": debian.ROCM_LIBRARIES}
        source = f'extern "C" __global__ void kernel(unsigned* words) {{ {body} }}'
        command = ["python3", Path(__file__).with_name("hip_kernel.py"), *arguments]
        env = environment(**machine.variables(), **variables)
        return run(*command, input=source, env=env, ok=ok)

    return launch


def in_one_lane(cases):
    body = "if (threadIdx.x) return; unsigned result;"
    for text, sources in cases.items():
        setup = "; ".join(f"v_mov_b32 v{i}, {value}" for i, value in enumerate(sources, 1))
        case = ONE_CASE.format(setup=setup, text=text)
        body += re.sub(r'"[^"]*"', lambda quoted: quoted[0].replace(";", r"\n"), case)
    return body


@pytest.mark.parametrize("target", topology.TARGETS)
def test_results(launch, target):
    cases = {**RESULTS, **(RESULTS_ON_GFX942 if target == "gfx942" else {})}
    body = in_one_lane({text: sources for text, (sources, _) in cases.items()})
    words = launch(body, len(cases), target=target).stdout.split()
    found = {text: hex(int(word)) for text, word in zip(cases, words)}
    assert found == {text: hex(result) for text, (_, result) in cases.items()}


@pytest.mark.parametrize(
    "text, lack",
    [
        ("v_cubeid_f32 v0, v1, v2, v3", "the instruction v_cubeid_f32"),
        ("v_mad_u32_u24 v0, v1, v2, v3 clamp", "the modifier clamp"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3", "another way of rounding"),
    ],
)
def test_what_it_lacks_ends_the_process(launch, text, lack):
    done = launch(in_one_lane({text: []}), 1, ok=None)
    assert done.returncode == 99
    assert f"needs {lack}" in done.stderr


def test_a_load_of_8_bytes_sees_all_of_the_hosts_store_or_none(launch):
    """RCCL polls data and its flag so. Torn, they give a wrong sum."""
    assert launch(POLL, 4, "--count").stdout.split()[2:] == ["1", "0"]
