// LLVM's AMDGPUUsage says what a kernel finds in its registers: "Initial Kernel Execution State".
#include "dispatch.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <span>

#include "instruction.h"

struct KernelDescriptor {
  u8 sizes[16];
  i64 code_offset;
  u8 resources[28];
  // COMPUTE_PGM_RSRC2
  u32 : 1;
  u32 user_registers : 5;
  u32 : 1;
  u32 wants_workgroup_id : 3;  // a bit for each dimension
  u32 : 1;
  u32 last_lane_id_dimension : 2;
  u32 : 0;
  // Each of these that is set takes the next user registers.
  u16 wants_scratch_buffer : 1;
  u16 wants_packet : 1;
  u16 wants_queue : 1;
  u16 wants_arguments : 1;
  u16 wants_packet_index : 1;
  u16 wants_flat_scratch : 1;
  u16 wants_scratch_size : 1;
};

namespace {

constexpr int STATUS_UNSUPPORTED = 99;
constexpr int MOST_WAVES = 16, BITS_PER_LANE_ID = 10;

// A wave may spin until another writes, so each runs only so long before the next has its turn.
constexpr int INSTRUCTIONS_PER_TURN = 20000;

using Triple = std::array<u32, 3>;

struct Launch {
  const DispatchPacket& packet;
  u64 queue, packet_index;
};

// What one workgroup runs on. The slack takes a transfer that starts at the very end.
struct ComputeUnit {
  static constexpr int SLACK = 16;
  Wave waves[MOST_WAVES];
  u8 lds[LDS_BYTES + SLACK];
  u8 scratch[MOST_WAVES][LANES * SCRATCH_BYTES_PER_LANE + SLACK];
};

void set_scalar_registers(Wave& wave, const Launch& launch, const Triple& workgroup) {
  const KernelDescriptor& kernel = *launch.packet.kernel;
  std::ranges::fill(wave.scalars, 0);
  wave.set_pair(SHARED_BASE, LDS_APERTURE);
  wave.set_pair(PRIVATE_BASE, SCRATCH_APERTURE);

  int next = 0;
  auto give = [&](u64 value) {
    wave.set_pair(next, value);
    next += 2;
  };
  if (kernel.wants_scratch_buffer) {
    give(0);
    give(join(0, BUFFER_IS_SCRATCH));
  }
  if (kernel.wants_packet) give(reinterpret_cast<u64>(&launch.packet));
  if (kernel.wants_queue) give(launch.queue);
  if (kernel.wants_arguments) give(launch.packet.arguments);
  if (kernel.wants_packet_index) give(launch.packet_index);
  if (kernel.wants_flat_scratch) give(0);
  if (kernel.wants_scratch_size) wave.scalars[next] = launch.packet.scratch_bytes;

  next = kernel.user_registers;
  for (int dimension = 0; dimension < 3; dimension++)
    if (bit(kernel.wants_workgroup_id, dimension)) wave.scalars[next++] = workgroup[dimension];
}

// A lane's place in its workgroup, with the dimensions that the kernel wants packed into v0.
u32 lane_id(u32 index, const Triple& size, int last_dimension) {
  u32 id = 0;
  for (int dimension = 0; dimension <= last_dimension; dimension++) {
    id |= index % size[dimension] << BITS_PER_LANE_ID * dimension;
    index /= size[dimension];
  }
  return id;
}

std::span<Wave> start_waves(ComputeUnit& unit, const Launch& launch, const Triple& workgroup) {
  const DispatchPacket& packet = launch.packet;
  Triple size;  // The last workgroup in each dimension may be smaller.
  for (int i = 0; i < 3; i++) {
    u32 whole = packet.workgroup_size[i];
    size[i] = std::min(whole, packet.grid_size[i] - workgroup[i] * whole);
  }
  int lanes = size[0] * size[1] * size[2], count = (lanes + LANES - 1) / LANES;
  for (int i = 0; i < count; i++) {
    Wave& wave = unit.waves[i];
    wave.state = Wave::RUNNING;
    wave.pc = reinterpret_cast<u64>(packet.kernel) + packet.kernel->code_offset;
    wave.lds = unit.lds;
    wave.scratch = unit.scratch[i];
    set_scalar_registers(wave, launch, workgroup);
    wave.set_pair(EXEC, low_bits(lanes - i * LANES));
    for (int lane = 0; lane < LANES; lane++)
      wave.vectors[0][lane] =
          lane_id(i * LANES + lane, size, packet.kernel->last_lane_id_dimension);
  }
  return {unit.waves, size_t(count)};
}

void take_turn(Wave& wave) {
  if (wave.state == Wave::SLEEPING) wave.state = Wave::RUNNING;
  for (int i = 0; i < INSTRUCTIONS_PER_TURN && wave.state == Wave::RUNNING; i++) {
    const Instruction& instruction = decode(wave.pc);
    wave.pc += instruction.size;
    instruction.execute(wave, instruction);
  }
}

void run_workgroup(std::span<Wave> waves) {
  auto count = [&](Wave::State state) -> size_t {
    return std::ranges::count(waves, state, &Wave::state);
  };
  while (count(Wave::ENDED) < waves.size()) {
    for (Wave& wave : waves) take_turn(wave);
    if (count(Wave::AT_BARRIER) + count(Wave::ENDED) < waves.size()) continue;
    for (Wave& wave : waves)
      if (wave.state == Wave::AT_BARRIER) wave.state = Wave::RUNNING;
  }
}

void run_grid(const Launch& launch) {
  static thread_local auto unit = std::make_unique_for_overwrite<ComputeUnit>();
  auto workgroups = [&](int dimension) {
    u64 size = launch.packet.workgroup_size[dimension];
    return (launch.packet.grid_size[dimension] + size - 1) / size;
  };
  for (u32 z = 0; z < workgroups(2); z++)
    for (u32 y = 0; y < workgroups(1); y++)
      for (u32 x = 0; x < workgroups(0); x++) run_workgroup(start_waves(*unit, launch, {x, y, z}));
}

void log_kernel(const KernelDescriptor* kernel) {
  const char* path = getenv("EMULATOR_LOG");
  if (FILE* log = path ? fopen(path, "a") : nullptr) {
    fprintf(log, "%s\n", name_of(kernel));
    fclose(log);
  }
}

}  // namespace

void dispatch(const DispatchPacket& packet, u64 queue, u64 packet_index) {
  log_kernel(packet.kernel);
  try {
    run_grid({packet, queue, packet_index});
  } catch (const Unsupported& lack) {
    fprintf(stderr, "emulator: the kernel %s needs %s; see tests/emulator/README.md\n",
            name_of(packet.kernel), lack.what.c_str());
    _exit(STATUS_UNSUPPORTED);
  }
}
