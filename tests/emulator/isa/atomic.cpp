// Instructions that change a value in memory in one step, which the host's threads see as one too.
#include <atomic>

#include "addresses.h"

namespace {

// Where an instruction's operands are. It has a result only if it returns what was in memory.
struct Operands {
  const Operand *result, *address;
  Operand data[2];  // The second is only for those that take two values.
};

template <class T>
Operands operands_of(const Instruction& in, Locate locate) {
  const Operand* first = in.operands.data();
  bool returns = locate == locate_lds ? in.name.find("_rtn_") != std::string::npos
                                      : in.has("glc") || in.has("sc0");
  const Operand* result = returns ? first : nullptr;
  const Operand* address = first + (returns || locate == locate_buffer);
  const Operand* data = locate == locate_buffer ? first : address + 1;
  if (locate == locate_lds) return {result, address, {*data, in.operands.back()}};
  Operand second = *data;
  if (second.count * sizeof(u32) > sizeof(T)) second.first += second.count / 2;
  return {result, address, {*data, second}};
}

template <class T>
[[gnu::noinline]] Entry atomic(Locate locate, T (*update)(T old, T data, T second)) {
  return in_memory([=](Wave& wave, const Instruction& in, int lane) {
    Operands operands = operands_of<T>(in, locate);
    Bits<T> old = 0;
    if (u8* memory = locate(wave, in, *operands.address, lane, in.offset)) {
      T data = read<T>(wave, operands.data[0], lane),
        second = read<T>(wave, operands.data[1], lane);
      std::atomic_ref value(*reinterpret_cast<Bits<T>*>(memory));
      while (!value.compare_exchange_weak(old, to_bits(update(from_bits<T>(old), data, second)))) {
      }
    }
    if (!operands.result) return;
    Operand result = *operands.result;
    result.count = sizeof(T) / sizeof(u32);
    write(wave, result, old, lane);
  });
}

// An operation's names for LDS and for the other spaces. Either may be empty.
template <class T>
void add(Table& table, const std::string& lds, const std::string& others, T (*update)(T, T, T)) {
  if (!lds.empty()) {
    size_t type = lds.rfind('_');
    table.add("ds_" + lds.substr(0, type) + "_rtn" + lds.substr(type), atomic(locate_lds, update));
    if (!lds.starts_with("wrxchg")) table.add("ds_" + lds, atomic(locate_lds, update));
  }
  if (others.empty()) return;
  table.add("flat_atomic_" + others, atomic(locate_flat, update));
  table.add("global_atomic_" + others, atomic(locate_global, update));
  if (!others.ends_with("bf16"))
    table.add("buffer_atomic_" + others, atomic(locate_buffer, update));
}

template <class T>
T sum(T old, T data, T) {
  return old + data;
}

template <class T>
Pair<T> sums(Pair<T> old, Pair<T> data, Pair<T>) {
  return {old.low + data.low, old.high + data.high};
}

template <class T>
T least(T old, T data, T) {
  return minimum(old, data);
}

template <class T>
T greatest(T old, T data, T) {
  return maximum(old, data);
}

// LDS takes the expected value first, and the other spaces take it last.
template <class T>
T store_if_equal(T old, T expected, T data) {
  return old == expected ? data : old;
}

template <class T>
void add_integers(Table& table, const std::string& bits, const std::string& x2) {
  using Signed = std::make_signed_t<T>;
  add<T>(table, "add_u" + bits, "add" + x2, sum);
  add<T>(table, "sub_u" + bits, "sub" + x2, [](T old, T data, T) { return old - data; });
  add<T>(table, "rsub_u" + bits, "", [](T old, T data, T) { return data - old; });
  add<T>(table, "inc_u" + bits, "inc" + x2,
         [](T old, T last, T) { return old >= last ? 0 : old + 1; });
  add<T>(table, "dec_u" + bits, "dec" + x2,
         [](T old, T last, T) { return old == 0 || old > last ? last : old - 1; });
  add<T>(table, "min_u" + bits, "umin" + x2, least);
  add<T>(table, "max_u" + bits, "umax" + x2, greatest);
  add<Signed>(table, "min_i" + bits, "smin" + x2, least);
  add<Signed>(table, "max_i" + bits, "smax" + x2, greatest);
  add<T>(table, "and_b" + bits, "and" + x2, [](T old, T data, T) { return old & data; });
  add<T>(table, "or_b" + bits, "or" + x2, [](T old, T data, T) { return old | data; });
  add<T>(table, "xor_b" + bits, "xor" + x2, [](T old, T data, T) { return old ^ data; });
  add<T>(table, "mskor_b" + bits, "", [](T old, T mask, T data) { return (old & ~mask) | data; });
  add<T>(table, "wrxchg_b" + bits, "swap" + x2, [](T, T data, T) { return data; });
  add<T>(table, "cmpst_b" + bits, "", store_if_equal);
  add<T>(table, "", "cmpswap" + x2,
         [](T old, T data, T expected) { return store_if_equal(old, expected, data); });
}

template <class T>
void add_floats(Table& table, const std::string& type) {
  bool is_everywhere = std::is_same_v<T, f64>;
  add<T>(table, "add_" + type, "add_" + type, sum);
  add<T>(table, "min_" + type, is_everywhere ? "min_" + type : "", least);
  add<T>(table, "max_" + type, is_everywhere ? "max_" + type : "", greatest);
  add<T>(table, "cmpst_" + type, "", store_if_equal);
}

}  // namespace

void add_atomic_instructions(Table& table) {
  add_integers<u32>(table, "32", "");
  add_integers<u64>(table, "64", "_x2");
  add_floats<f32>(table, "f32");
  add_floats<f64>(table, "f64");
  add(table, "pk_add_f16", "pk_add_f16", sums<f16>);
  add(table, "pk_add_bf16", "pk_add_bf16", sums<bf16>);
}
