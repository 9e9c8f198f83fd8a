"""The files in which the kernel driver describes a machine's GPUs.

The constants that the emulator's C++ shares with these are in driver/settings.h.
"""

from pathlib import Path

from support import layouts

#: The driver's number for each target, and the PCI device of a card that has it.
TARGETS = {"gfx90a": (90010, 0x740C), "gfx942": (90402, 0x74A1)}
GPU_COUNTS = (1, 2)

FIRST_GPU_ID, FIRST_RENDER_MINOR = 1000, 128
AMD = 0x1002
PCIE_LINK, XGMI_LINK = 2, 11
SYSTEM_MEMORY, GPU_MEMORY = 0, 1
COMPUTE_UNITS = 8

#: Bits of kfd_sysfs.h: doorbells of version 2, watch points, a debug trap, ECC, and shared memory.
CAPABILITIES = 0x0C00A280


def _properties(**values: object) -> str:
    return "".join(f"{name} {value}\n" for name, value in values.items())


def _link(start: int, end: int, kind: int) -> str:
    return _properties(
        type=kind,
        node_from=start,
        node_to=end,
        weight=20,
        min_bandwidth=312,
        max_bandwidth=64000,
        flags=1,
    )


def _cpu(gpus: int) -> dict[str, str]:
    """Node 0. The GPUs are the nodes after it."""
    files = {
        "gpu_id": "0\n",
        "name": "\n",
        "properties": _properties(
            cpu_cores_count=2,
            simd_count=0,
            mem_banks_count=1,
            io_links_count=gpus,
            gfx_target_version=0,
        ),
        "mem_banks/0/properties": _properties(heap_type=SYSTEM_MEMORY, size_in_bytes=16 << 30),
    }
    for index in range(gpus):
        files[f"io_links/{index}/properties"] = _link(0, index + 1, PCIE_LINK)
    return files


def _gpu(target: str, index: int, gpus: int) -> dict[str, str]:
    node, first_processor = index + 1, (1 << 31) + 4096 * (index + 1)
    version, device = TARGETS[target]
    files = {
        "gpu_id": f"{FIRST_GPU_ID + index}\n",
        "name": "ip discovery\n",
        "properties": _properties(
            vendor_id=AMD,
            device_id=device,
            gfx_target_version=version,
            domain=0,
            location_id=node << 8,
            unique_id=node,
            hive_id=1 if gpus > 1 else 0,
            drm_render_minor=FIRST_RENDER_MINOR + index,
            capability=CAPABILITIES,
            fw_version=177,
            max_engine_clk_fcompute=1700,
            num_xcc=1,
            array_count=1,
            simd_arrays_per_engine=1,
            cu_per_simd_array=COMPUTE_UNITS,
            simd_per_cu=4,
            simd_count=4 * COMPUTE_UNITS,
            simd_id_base=first_processor,
            max_waves_per_simd=8,
            max_slots_scratch_cu=32,
            wave_front_size=64,
            lds_size_in_kb=64,
            num_cp_queues=24,
            num_sdma_engines=2,
            num_sdma_queues_per_engine=8,
            mem_banks_count=1,
            caches_count=2,
            io_links_count=gpus,
        ),
        "mem_banks/0/properties": _properties(
            heap_type=GPU_MEMORY, size_in_bytes=8 << 30, width=4096, mem_clk_max=1600
        ),
        "io_links/0/properties": _link(node, 0, PCIE_LINK),
    }
    for level, kilobytes in ((1, 16), (2, 8192)):
        files[f"caches/{level - 1}/properties"] = _properties(
            processor_id_low=first_processor,
            level=level,
            size=kilobytes,
            cache_line_size=128,
            type=9,  # data, of a GPU
            sibling_map=",".join("1" * 32),
        )
    peers = [other for other in range(1, gpus + 1) if other != node]
    for number, peer in enumerate(peers, start=1):
        files[f"io_links/{number}/properties"] = _link(node, peer, XGMI_LINK)
    return files


def _write_machine(root: Path, target: str, gpus: int) -> None:
    devices = ["kfd", *(f"dri/renderD{FIRST_RENDER_MINOR + index}" for index in range(gpus))]
    layouts.write(root / "dev", dict.fromkeys(devices, ""))
    layouts.write(root / "sys", {"module/amdgpu/initstate": "live\n"})
    topology = root / "sys/devices/virtual/kfd/kfd/topology"
    system = _properties(platform_oem=1, platform_id=1, platform_rev=1)
    layouts.write(topology, {"generation_id": "1\n", "system_properties": system})
    nodes = [_cpu(gpus), *(_gpu(target, index, gpus) for index in range(gpus))]
    for number, files in enumerate(nodes):
        layouts.write(topology / "nodes" / str(number), files)
    (root / "sys/class").mkdir()
    (root / "sys/class/kfd").symlink_to("../devices/virtual/kfd")


def write(folder: Path) -> None:
    """A folder for each machine, such as `gfx90a-2`, which stands in for its `/`."""
    for target in TARGETS:
        for gpus in GPU_COUNTS:
            _write_machine(folder / f"{target}-{gpus}", target, gpus)
