// Loads and stores.
#include <cstring>

#include "addresses.h"

namespace {

constexpr int DWORD = 4, LARGEST_TRANSFER = 4 * DWORD;

template <class T>
void move_once(void* to, const void* from) {
  using Unaligned [[gnu::aligned(1), gnu::may_alias]] = T;
  *static_cast<volatile Unaligned*>(to) = *static_cast<const volatile Unaligned*>(from);
}

// Copies 1, 2, 4 or 8 bytes with one load and one store, which memcpy does not promise.
void move_once(void* to, const void* from, int bytes) {
  switch (bytes) {
    case 1: return move_once<u8>(to, from);
    case 2: return move_once<u16>(to, from);
    case 4: return move_once<u32>(to, from);
    default: return move_once<u64>(to, from);
  }
}

// Moves a lane's bytes between memory and `values`, two dwords at a time. RCCL keeps a dword of
// data beside its flag, which a thread of the host writes while a kernel polls: read apart, they
// could be the old data and the new flag. Only where a buffer ends between the two does one go
// alone.
template <bool IS_STORE>
void transfer(Locate locate, const Wave& wave, const Instruction& in, const Operand& address,
              int lane, i64 offset, int bytes, u32* values) {
  for (int done = 0, step; done < bytes; done += step) {
    u8* memory = locate(wave, in, address, lane, offset + done);
    step = std::min(bytes - done, 2 * DWORD);
    if (step > DWORD && (!memory || !locate(wave, in, address, lane, offset + done + DWORD)))
      step = DWORD;
    if (!memory) continue;
    if (IS_STORE) move_once(memory, values + done / DWORD, step);
    else move_once(values + done / DWORD, memory, step);
  }
}

void fetch(Locate locate, const Wave& wave, const Instruction& in, int lane, i64 offset, int bytes,
           u32* values) {
  transfer<false>(locate, wave, in, in.operands[1], lane, offset, bytes, values);
}

void deposit(Locate locate, const Wave& wave, const Instruction& in, const Operand& address,
             const Operand& data, int lane, i64 offset, int bytes, int shift = 0) {
  u32 values[LARGEST_TRANSFER / DWORD] = {};
  for (int i = 0; i < data.count; i++) values[i] = wave.vectors[data.first + i][lane] >> shift;
  transfer<true>(locate, wave, in, address, lane, offset, bytes, values);
}

void fill_destination(Wave& wave, const Instruction& in, int lane, const u32* values) {
  const Operand& destination = in.operands[0];
  for (int i = 0; i < destination.count; i++)
    wave.vectors[destination.first + i][lane] = values[i];
}

Entry load(Locate locate, int bytes) {
  return in_memory([=](Wave& wave, const Instruction& in, int lane) {
    u32 values[LARGEST_TRANSFER / DWORD] = {};
    fetch(locate, wave, in, lane, in.offset, bytes, values);
    fill_destination(wave, in, lane, values);
  });
}

// Widens a byte or a short. A d16 load fills one half of the register; with ECC on, as here, it
// clears the other.
template <class T, class Widened = u32, int SHIFT = 0>
Entry load_small(Locate locate) {
  return in_memory([=](Wave& wave, const Instruction& in, int lane) {
    u32 value = 0;
    fetch(locate, wave, in, lane, in.offset, sizeof(T), &value);
    value = u32{static_cast<Widened>(static_cast<T>(value))} << SHIFT;
    fill_destination(wave, in, lane, &value);
  });
}

// `shift` takes the value from the register's upper half.
Entry store(Locate locate, int bytes, int shift = 0) {
  int data = locate == locate_buffer ? 0 : 1, address = 1 - data;
  return in_memory([=](Wave& wave, const Instruction& in, int lane) {
    deposit(locate, wave, in, in.operands[address], in.operands[data], lane, in.offset, bytes,
            shift);
  });
}

// Two values in LDS, whose offsets count in steps of `stride` values.
Entry load_two(int bytes, int stride) {
  return in_memory([=](Wave& wave, const Instruction& in, int lane) {
    u32 values[LARGEST_TRANSFER / DWORD] = {};
    for (int i : {0, 1}) {
      i64 offset = in.number(i ? "offset1" : "offset0") * stride * bytes;
      fetch(locate_lds, wave, in, lane, offset, bytes, values + i * bytes / DWORD);
    }
    fill_destination(wave, in, lane, values);
  });
}

Entry store_two(int bytes, int stride) {
  return in_memory([=](Wave& wave, const Instruction& in, int lane) {
    for (int i : {0, 1}) {
      i64 offset = in.number(i ? "offset1" : "offset0") * stride * bytes;
      deposit(locate_lds, wave, in, in.operands[0], in.operands[1 + i], lane, offset, bytes);
    }
  });
}

void scalar_load(Wave& wave, const Instruction& in) {
  const Operand& destination = in.operands[0];
  const Operand& offset = in.operands[2];
  u64 address = read<u64>(wave, in.operands[1]) + in.offset;
  address += offset.kind == Operand::SCALAR ? read<u32>(wave, offset) : offset.integer;
  memcpy(&wave.scalars[destination.first], reinterpret_cast<void*>(address - address % DWORD),
         destination.count * DWORD);
}

void add_transfers(Table& table, const char* space, Locate locate) {
  table.add(space, {
                       {"*_load_ubyte", load_small<u8>(locate)},
                       {"*_load_sbyte", load_small<i8>(locate)},
                       {"*_load_ushort", load_small<u16>(locate)},
                       {"*_load_sshort", load_small<i16>(locate)},
                       {"*_load_ubyte_d16", load_small<u8, u16>(locate)},
                       {"*_load_sbyte_d16", load_small<i8, u16>(locate)},
                       {"*_load_short_d16", load_small<u16, u16>(locate)},
                       {"*_load_ubyte_d16_hi", load_small<u8, u16, 16>(locate)},
                       {"*_load_sbyte_d16_hi", load_small<i8, u16, 16>(locate)},
                       {"*_load_short_d16_hi", load_small<u16, u16, 16>(locate)},
                       {"*_store_byte", store(locate, 1)},
                       {"*_store_short", store(locate, 2)},
                       {"*_store_byte_d16_hi", store(locate, 1, 16)},
                       {"*_store_short_d16_hi", store(locate, 2, 16)},
                   });
  for (int count : {1, 2, 3, 4}) {
    std::string size = count > 1 ? "_dwordx" + std::to_string(count) : "_dword";
    table.add(space + ("_load" + size), load(locate, count * DWORD));
    table.add(space + ("_store" + size), store(locate, count * DWORD));
  }
}

void add_lds_transfers(Table& table) {
  table.add({
      {"ds_read_u8", load_small<u8>(locate_lds)},
      {"ds_read_i8", load_small<i8>(locate_lds)},
      {"ds_read_u16", load_small<u16>(locate_lds)},
      {"ds_read_i16", load_small<i16>(locate_lds)},
      {"ds_read_u8_d16", load_small<u8, u16>(locate_lds)},
      {"ds_read_i8_d16", load_small<i8, u16>(locate_lds)},
      {"ds_read_u16_d16", load_small<u16, u16>(locate_lds)},
      {"ds_read_u8_d16_hi", load_small<u8, u16, 16>(locate_lds)},
      {"ds_read_i8_d16_hi", load_small<i8, u16, 16>(locate_lds)},
      {"ds_read_u16_d16_hi", load_small<u16, u16, 16>(locate_lds)},
      {"ds_write_b8_d16_hi", store(locate_lds, 1, 16)},
      {"ds_write_b16_d16_hi", store(locate_lds, 2, 16)},
  });
  for (int bytes : {1, 2, 4, 8, 12, 16}) {
    std::string bits = std::to_string(8 * bytes);
    if (bytes >= DWORD) table.add("ds_read_b" + bits, load(locate_lds, bytes));
    table.add("ds_write_b" + bits, store(locate_lds, bytes));
  }
  for (int bytes : {4, 8}) {
    std::string bits = std::to_string(8 * bytes);
    table.add("ds_read2_b" + bits, load_two(bytes, 1));
    table.add("ds_read2st64_b" + bits, load_two(bytes, 64));
    table.add("ds_write2_b" + bits, store_two(bytes, 1));
    table.add("ds_write2st64_b" + bits, store_two(bytes, 64));
  }
}

}  // namespace

void add_memory_instructions(Table& table) {
  add_transfers(table, "flat", locate_flat);
  add_transfers(table, "global", locate_global);
  add_transfers(table, "scratch", locate_scratch);
  add_transfers(table, "buffer", locate_buffer);
  add_lds_transfers(table);
  for (std::string size : {"", "x2", "x4", "x8", "x16"})
    table.add("s_load_dword" + size, scalar_load);
}
