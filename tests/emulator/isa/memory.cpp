// Loads, stores and atomics, in each of the ways that an address can be given.
#include <cstring>
#include <mutex>

#include "operands.h"

namespace {

constexpr int DWORD = 4, LARGEST_TRANSFER = 4 * DWORD;

// Each queue runs on a thread of its own. This makes every memory instruction atomic among them,
// which RCCL relies on when it writes data and its flag in one store.
std::mutex memory_lock;

// Addresses. Out of range, a pointer is null: a load then gives 0, and a store does nothing.

u8* in_lds(const Wave& wave, u32 address) {
  return address < LDS_BYTES ? wave.lds + address : nullptr;
}

u8* in_scratch(const Wave& wave, u32 address, int lane) {
  if (address >= SCRATCH_BYTES_PER_LANE) throw Unsupported{"a stack of this size"};
  return wave.scratch + lane * SCRATCH_BYTES_PER_LANE + address;
}

// Finds the part of a lane's transfer that lies `offset` bytes past the address in an operand.
using Locate = u8* (*)(const Wave&, const Instruction&, const Operand& address, int lane,
                       i64 offset);

u8* locate_lds(const Wave& wave, const Instruction&, const Operand& address, int lane,
               i64 offset) {
  return in_lds(wave, read<u32>(wave, address, lane) + offset);
}

u8* locate_flat(const Wave& wave, const Instruction&, const Operand& address, int lane,
                i64 offset) {
  u64 flat = read<u64>(wave, address, lane) + offset;
  if (flat - LDS_APERTURE < APERTURE_BYTES) return in_lds(wave, flat);
  if (flat - SCRATCH_APERTURE < APERTURE_BYTES) return in_scratch(wave, flat, lane);
  return reinterpret_cast<u8*>(flat);
}

// The last operand is `off`, or a base to which the lane's address adds 32 bits.
u8* locate_global(const Wave& wave, const Instruction& in, const Operand& address, int lane,
                  i64 offset) {
  const Operand& base = in.operands.back();
  if (base.kind != Operand::SCALAR) return locate_flat(wave, in, address, lane, offset);
  return reinterpret_cast<u8*>(read<u64>(wave, base) + read<u32>(wave, address, lane) + offset);
}

// Either part of the address may be `off`, which reads as 0.
u8* locate_scratch(const Wave& wave, const Instruction& in, const Operand& address, int lane,
                   i64 offset) {
  u32 base = read<u32>(wave, in.operands.back());
  return in_scratch(wave, base + read<u32>(wave, address, lane) + offset, lane);
}

// The last two operands are the buffer's descriptor, and an offset for the whole wave.
u8* locate_buffer(const Wave& wave, const Instruction& in, const Operand& address, int lane,
                  i64 offset) {
  const u32* descriptor = &wave.scalars[in.operands[2].first];
  u64 base = join(descriptor[0], descriptor[1]) & low_bits(48);
  u32 size = descriptor[2], flags = descriptor[3];
  u64 for_wave = read<u32>(wave, in.operands[3]);
  u64 for_lane = read<u32>(wave, address, lane) + offset;
  if (flags & BUFFER_IS_SCRATCH) return in_scratch(wave, for_wave / LANES + for_lane, lane);
  if (for_wave + for_lane >= size) return nullptr;
  return reinterpret_cast<u8*>(base + for_wave + for_lane);
}

// Transfers. They go a dword at a time, since a buffer may end in the middle of one.

void fetch(Locate locate, const Wave& wave, const Instruction& in, int lane, i64 offset, int bytes,
           u32* values) {
  for (int done = 0; done < bytes; done += DWORD)
    if (u8* memory = locate(wave, in, in.operands[1], lane, offset + done))
      memcpy(values + done / DWORD, memory, std::min(bytes, DWORD));
}

void deposit(Locate locate, const Wave& wave, const Instruction& in, const Operand& address,
             const Operand& data, int lane, i64 offset, int bytes) {
  for (int done = 0; done < bytes; done += DWORD)
    if (u8* memory = locate(wave, in, address, lane, offset + done))
      memcpy(memory, &wave.vectors[data.first + done / DWORD][lane], std::min(bytes, DWORD));
}

void fill_destination(Wave& wave, const Instruction& in, int lane, const u32* values) {
  const Operand& destination = in.operands[0];
  for (int i = 0; i < destination.count; i++)
    wave.vectors[destination.first + i][lane] = values[i];
}

template <class Action>
Execute atomically_in_each_lane(Action action) {
  return [=](Wave& wave, const Instruction& in) {
    std::lock_guard guard(memory_lock);
    wave.for_each_active_lane([&](int lane) { action(wave, in, lane); });
  };
}

// `shift` puts a short into the register's upper half. With ECC on, the other half is cleared.
Execute load(Locate locate, int bytes, int shift = 0) {
  return atomically_in_each_lane([=](Wave& wave, const Instruction& in, int lane) {
    u32 values[LARGEST_TRANSFER / DWORD] = {};
    fetch(locate, wave, in, lane, in.offset, bytes, values);
    values[0] <<= shift;
    fill_destination(wave, in, lane, values);
  });
}

Execute store(Locate locate, int bytes) {
  int data = locate == locate_buffer ? 0 : 1, address = 1 - data;
  return atomically_in_each_lane([=](Wave& wave, const Instruction& in, int lane) {
    deposit(locate, wave, in, in.operands[address], in.operands[data], lane, in.offset, bytes);
  });
}

// Two values in LDS, whose offsets count in steps of `stride` values.
Execute load_two(int bytes, int stride) {
  return atomically_in_each_lane([=](Wave& wave, const Instruction& in, int lane) {
    u32 values[LARGEST_TRANSFER / DWORD] = {};
    for (int i : {0, 1}) {
      i64 offset = in.number(i ? "offset1" : "offset0") * stride * bytes;
      fetch(locate_lds, wave, in, lane, offset, bytes, values + i * bytes / DWORD);
    }
    fill_destination(wave, in, lane, values);
  });
}

Execute store_upper_half(Locate locate, int bytes) {
  return atomically_in_each_lane([=](Wave& wave, const Instruction& in, int lane) {
    u32 value = read<u32>(wave, in.operands[1], lane) >> 16;
    if (u8* memory = locate(wave, in, in.operands[0], lane, in.offset))
      memcpy(memory, &value, bytes);
  });
}

Execute store_two(int bytes, int stride) {
  return atomically_in_each_lane([=](Wave& wave, const Instruction& in, int lane) {
    for (int i : {0, 1}) {
      i64 offset = in.number(i ? "offset1" : "offset0") * stride * bytes;
      deposit(locate_lds, wave, in, in.operands[0], in.operands[1 + i], lane, offset, bytes);
    }
  });
}

// The address and the data come last, or before a base. With a destination before them, it returns
// what was in memory.
template <class T, class Data>
Execute atomic(Locate locate, T (*update)(T old, Data data)) {
  return atomically_in_each_lane([=](Wave& wave, const Instruction& in, int lane) {
    size_t address = in.operands.size() - (locate == locate_global ? 3 : 2);
    T* memory = reinterpret_cast<T*>(locate(wave, in, in.operands[address], lane, in.offset));
    T old = memory ? *memory : T{};
    if (memory) *memory = update(old, read<Data>(wave, in.operands[address + 1], lane));
    if (address > 0) write(wave, in.operands[0], old, lane);
  });
}

template <class T>
T sum(T old, T data) {
  return old + data;
}

// The data is the new value, and above it the one that is expected.
u32 compare_and_swap(u32 old, u64 data) { return old == data >> 32 ? data : old; }

void scalar_load(Wave& wave, const Instruction& in) {
  const Operand& destination = in.operands[0];
  const Operand& offset = in.operands[2];
  u64 address = read<u64>(wave, in.operands[1]) + in.offset;
  address += offset.kind == Operand::SCALAR ? read<u32>(wave, offset) : offset.integer;
  memcpy(&wave.scalars[destination.first], reinterpret_cast<void*>(address - address % DWORD),
         destination.count * DWORD);
}

void add_transfers(Table& table, const std::string& space, Locate locate) {
  table.insert({
      {space + "_load_ubyte", load(locate, 1)},
      {space + "_load_ushort", load(locate, 2)},
      {space + "_load_short_d16", load(locate, 2)},
      {space + "_load_short_d16_hi", load(locate, 2, 16)},
      {space + "_store_byte", store(locate, 1)},
      {space + "_store_short", store(locate, 2)},
      {space + "_load_dword", load(locate, DWORD)},
      {space + "_store_dword", store(locate, DWORD)},
  });
  for (int count : {2, 3, 4}) {
    table[space + "_load_dwordx" + std::to_string(count)] = load(locate, count * DWORD);
    table[space + "_store_dwordx" + std::to_string(count)] = store(locate, count * DWORD);
  }
}

void add_lds_transfers(Table& table) {
  for (int bytes : {1, 2, 4, 8, 12, 16}) {
    std::string bits = std::to_string(8 * bytes);
    table[(bytes < DWORD ? "ds_read_u" : "ds_read_b") + bits] = load(locate_lds, bytes);
    table["ds_write_b" + bits] = store(locate_lds, bytes);
  }
  table["ds_read_u16_d16_hi"] = load(locate_lds, 2, 16);
  for (int bytes : {4, 8}) {
    std::string bits = std::to_string(8 * bytes);
    table["ds_read2_b" + bits] = load_two(bytes, 1);
    table["ds_read2st64_b" + bits] = load_two(bytes, 64);
    table["ds_write2_b" + bits] = store_two(bytes, 1);
    table["ds_write2st64_b" + bits] = store_two(bytes, 64);
  }
}

}  // namespace

void add_memory_instructions(Table& table) {
  add_transfers(table, "flat", locate_flat);
  add_transfers(table, "global", locate_global);
  add_transfers(table, "scratch", locate_scratch);
  add_transfers(table, "buffer", locate_buffer);
  add_lds_transfers(table);
  table["flat_store_byte_d16_hi"] = store_upper_half(locate_flat, 1);
  table["flat_store_short_d16_hi"] = store_upper_half(locate_flat, 2);
  table["global_store_byte_d16_hi"] = store_upper_half(locate_global, 1);
  table["global_store_short_d16_hi"] = store_upper_half(locate_global, 2);
  for (std::string size : {"", "x2", "x4", "x8", "x16"})
    table["s_load_dword" + size] = scalar_load;
  table.insert({
      {"ds_add_u32", atomic(locate_lds, sum<u32>)},
      {"ds_add_u64", atomic(locate_lds, sum<u64>)},
      {"flat_atomic_add", atomic(locate_flat, sum<u32>)},
      {"flat_atomic_add_x2", atomic(locate_flat, sum<u64>)},
      {"global_atomic_add", atomic(locate_global, sum<u32>)},
      {"global_atomic_add_f32", atomic(locate_global, sum<f32>)},
      {"global_atomic_cmpswap", atomic(locate_global, compare_and_swap)},
  });
}
