"""Which lines of a failed check's output the doctor quotes."""

from spack_repo.jax_rocm.doctor import log_lines


def test_the_reason_is_picked_from_among_warnings_and_instructions():
    instruction = "%conv.1 = (f32[1,4]{1,0}) custom-call(%x), backend_config={" + "x" * 900 + "}"
    printed = [
        "W1225 13:23:27.630196   11021 rocm_smi_util.cc:32] rsmi_init failed",
        "2025-05-01 10:00:00.123456: I external/xla/service.cc:148] XLA service initialized",
        "",
        "MIOpen Error: kernel.cpp:444: Failed to load kernel source",
        f"E1225 13:23:34.548713   11043 assigner.cc:383] No config for HLO: {instruction}. None.",
        "MIOpen Error: kernel.cpp:444: Failed to load kernel source",
        "*** Check failure stack trace: ***",
        "    @     0x7f00 absl::LogMessage::Fail()",
        "  what():  librocfft.so.0: cannot open shared object file",
    ]
    assert log_lines.pick(printed) == [
        "MIOpen Error: kernel.cpp:444: Failed to load kernel source",
        "No config for HLO: [an instruction]. None.",
        "what():  librocfft.so.0: cannot open shared object file",
    ]
    assert log_lines.pick(map(str, range(1000))) == ["0", "1", "2", "997", "998", "999"]
