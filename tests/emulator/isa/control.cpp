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

// The same, but the destination gets the new mask.
Execute write_exec(u64 (*combine)(u64 source, u64 exec)) {
  return [save = save_exec(combine)](Wave& wave, const Instruction& in) {
    save(wave, in);
    write(wave, in.operands[0], wave.exec());
  };
}

void get_pc(Wave& wave, const Instruction& in) { write(wave, in.operands[0], wave.pc); }

void jump(Wave& wave, const Instruction& in) { wave.pc = read<u64>(wave, in.operands[0]); }

void call(Wave& wave, const Instruction& in) {
  u64 target = read<u64>(wave, in.operands[1]);
  get_pc(wave, in);
  wave.pc = target;
}

void call_nearby(Wave& wave, const Instruction& in) {
  get_pc(wave, in);
  wave.pc += BYTES_PER_BRANCH_STEP * read<i16>(wave, in.operands[1]);
}

// Until s_set_gpr_idx_off, an index is added to the register that a move reads or writes. That is
// how a kernel indexes an array that it keeps in registers.
void run_with_index(Wave& wave, const Instruction& in) {
  constexpr int SOURCE_BIT = 8, DESTINATION_BIT = 11;
  int index = read<u8>(wave, in.operands[0]);
  for (;;) {
    Instruction next = decode(wave.pc);
    wave.pc += next.size;
    if (next.name == "s_set_gpr_idx_off") return;
    if (next.name == "v_mov_b32") {
      Operand &destination = next.operands[0], &source = next.operands[1];
      if (bit(in.encoding, DESTINATION_BIT)) destination.first += index;
      if (bit(in.encoding, SOURCE_BIT) && source.kind == Operand::VECTOR) source.first += index;
    } else if (!next.name.starts_with("s_") || next.name == in.name) {
      throw Unsupported{"an index for `" + next.text + "`"};
    }
    next.execute(wave, next);
    if (wave.state != Wave::RUNNING) throw Unsupported{"an index across `" + next.text + "`"};
  }
}

void get_time(Wave& wave, const Instruction& in) {
  std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  write<u64>(wave, in.operands[0], now.count() / NANOSECONDS_PER_GPU_TICK);
}

}  // namespace

void add_control_instructions(Table& table) {
  table.add({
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
      {"s_call_b64", call_nearby},

      {"s_set_gpr_idx_on", run_with_index},
      {"s_set_gpr_idx_off", [](Wave&, const Instruction&) {}},

      {"s_memtime", get_time},
      {"s_memrealtime", get_time},
      {"s_sleep", enter(Wave::SLEEPING)},
      {"s_barrier", enter(Wave::AT_BARRIER)},
      {"s_endpgm", enter(Wave::ENDED)},

      {"s_and_saveexec_b64", save_exec([](u64 source, u64 exec) { return source & exec; })},
      {"s_andn1_saveexec_b64", save_exec([](u64 source, u64 exec) { return ~source & exec; })},
      {"s_andn2_saveexec_b64", save_exec([](u64 source, u64 exec) { return source & ~exec; })},
      {"s_nand_saveexec_b64", save_exec([](u64 source, u64 exec) { return ~(source & exec); })},
      {"s_or_saveexec_b64", save_exec([](u64 source, u64 exec) { return source | exec; })},
      {"s_orn1_saveexec_b64", save_exec([](u64 source, u64 exec) { return ~source | exec; })},
      {"s_orn2_saveexec_b64", save_exec([](u64 source, u64 exec) { return source | ~exec; })},
      {"s_nor_saveexec_b64", save_exec([](u64 source, u64 exec) { return ~(source | exec); })},
      {"s_xor_saveexec_b64", save_exec([](u64 source, u64 exec) { return source ^ exec; })},
      {"s_xnor_saveexec_b64", save_exec([](u64 source, u64 exec) { return ~(source ^ exec); })},
      {"s_andn1_wrexec_b64", write_exec([](u64 source, u64 exec) { return ~source & exec; })},
      {"s_andn2_wrexec_b64", write_exec([](u64 source, u64 exec) { return source & ~exec; })},
  });
}
