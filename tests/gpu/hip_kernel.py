"""Compiles the HIP source on its input, and runs `kernel(unsigned* words)` on one wave.

    python3 hip_kernel.py WORDS [--count]

It prints the words, which start as zeros in the host's memory. With `--count`, the host keeps
writing a growing number to the first two in one store, until the kernel sets the third.
"""

import ctypes
import sys
from ctypes import byref, c_size_t, c_uint32, c_void_p

LANES = 64
hip, rtc = ctypes.CDLL("libamdhip64.so.7"), ctypes.CDLL("libhiprtc.so.7")


def call(function, *arguments):
    if status := function(*arguments):
        sys.exit(f"{function.__name__} gave {status}")


def compiled(source):
    program, size = c_void_p(), c_size_t()
    call(rtc.hiprtcCreateProgram, byref(program), source, b"kernel.hip", 0, None, None)
    failed = rtc.hiprtcCompileProgram(program, 0, None)
    what = "ProgramLog" if failed else "Code"
    call(rtc[f"hiprtcGet{what}Size"], program, byref(size))
    result = ctypes.create_string_buffer(size.value + 1)
    call(rtc[f"hiprtcGet{what}"], program, result)
    if failed:
        sys.exit(result.value.decode())
    return result


def main():
    count = int(sys.argv[1])
    module, kernel, memory = c_void_p(), c_void_p(), c_void_p()
    code = compiled(sys.stdin.buffer.read())
    call(hip.hipModuleLoadData, byref(module), code)
    call(hip.hipModuleGetFunction, byref(kernel), module, b"kernel")
    call(hip.hipHostMalloc, byref(memory), c_size_t(4 * count), 0)
    ctypes.memset(memory, 0, 4 * count)
    words = (c_uint32 * count).from_address(memory.value)

    arguments = (c_void_p * 1)(ctypes.addressof(memory))
    call(hip.hipModuleLaunchKernel, kernel, 1, 1, 1, LANES, 1, 1, 0, None, arguments, None)
    if "--count" in sys.argv:
        both = memoryview(words).cast("B")[:8].cast("Q")
        while not words[2]:
            both[0] += 1 << 32 | 1
    call(hip.hipDeviceSynchronize)
    print(*words)


if __name__ == "__main__":
    main()
