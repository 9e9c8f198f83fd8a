// Branches, calls, barriers, and the instructions that switch lanes on and off.
#include <chrono>

#include "../driver/settings.h"
#include "operands.h"

namespace {

constexpr int BYTES_PER_BRANCH_STEP = 4;

Execute branch_if(bool (*condition)(const Wave&)) {
  return [=](Wave& wave, const Instruction& in) {
    if (condition(wave)) wave.pc += BYTES_PER_BRANCH_STEP * read<i16>(wave, in.operands[0]);
  };
}

Execute enter(Wave::State state) {
  return [=](Wave& wave, const Instruction&) { wave.state = state; };
}

// Keeps the mask of active lanes in the destination, and makes a new one from it and the source.
Execute save_exec(u64 (*combine)(u64 source, u64 exec)) {
  return [=](Wave& wave, const Instruction& in) {
    u64 before = wave.exec();
    wave.set_pair(EXEC, combine(read<u64>(wave, in.operands[1]), before));
    write(wave, in.operands[0], before);
    wave.scc = wave.exec() != 0;
  };
}

void get_pc(Wave& wave, const Instruction& in) { write(wave, in.operands[0], wave.pc); }

void jump(Wave& wave, const Instruction& in) { wave.pc = read<u64>(wave, in.operands[0]); }

void call(Wave& wave, const Instruction& in) {
  u64 target = read<u64>(wave, in.operands[1]);
  get_pc(wave, in);
  wave.pc = target;
}

void get_time(Wave& wave, const Instruction& in) {
  std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  write<u64>(wave, in.operands[0], now.count() / NANOSECONDS_PER_GPU_TICK);
}

}  // namespace

void add_control_instructions(Table& table) {
  table.insert({
      {"s_branch", branch_if([](const Wave&) { return true; })},
      {"s_cbranch_scc0", branch_if([](const Wave& wave) { return !wave.scc; })},
      {"s_cbranch_scc1", branch_if([](const Wave& wave) { return wave.scc; })},
      {"s_cbranch_vccz", branch_if([](const Wave& wave) { return wave.pair(VCC) == 0; })},
      {"s_cbranch_vccnz", branch_if([](const Wave& wave) { return wave.pair(VCC) != 0; })},
      {"s_cbranch_execz", branch_if([](const Wave& wave) { return wave.exec() == 0; })},
      {"s_cbranch_execnz", branch_if([](const Wave& wave) { return wave.exec() != 0; })},

      {"s_getpc_b64", get_pc},
      {"s_setpc_b64", jump},
      {"s_swappc_b64", call},

      {"s_memrealtime", get_time},
      {"s_sleep", enter(Wave::SLEEPING)},
      {"s_barrier", enter(Wave::AT_BARRIER)},
      {"s_endpgm", enter(Wave::ENDED)},

      {"s_and_saveexec_b64", save_exec([](u64 source, u64 exec) { return source & exec; })},
      {"s_andn2_saveexec_b64", save_exec([](u64 source, u64 exec) { return source & ~exec; })},
      {"s_or_saveexec_b64", save_exec([](u64 source, u64 exec) { return source | exec; })},
  });
}
