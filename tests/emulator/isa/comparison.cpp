// Comparisons in each lane, which give a mask.
#include "lanes.h"

namespace {

// v_cmpx also leaves only those lanes active for which the relation holds.
void add_relation(Table& table, const std::string& relation, const char* type, Entry compare) {
  table.add("v_cmp_" + relation + "_" + type, compare);
  table.add("v_cmpx_" + relation + "_" + type, [=](Wave& wave, const Instruction& in) {
    compare.execute(wave, in);
    wave.set_pair(EXEC, read<u64>(wave, in.operands[0]));
  });
}

// `classes` has two bits for NaNs, then one for each class from -inf to -0, then from +0 to +inf.
template <class T>
bool is_of_class(T a, u32 classes) {
  constexpr int SIGNALING_NAN = 0, QUIET_NAN = 1, NEGATIVE_ZERO = 5, POSITIVE_ZERO = 6;
  if (std::isnan(a)) return bit(classes, is_signaling(a) ? SIGNALING_NAN : QUIET_NAN);
  bool is_normal = (to_bits(a) & low_bits(8 * sizeof(T) - 1)) >> FRACTION_BITS<T>;
  int from_zero = std::isinf(a) ? 3 : is_normal ? 2 : a != 0 ? 1 : 0;
  return bit(classes, std::signbit(a) ? NEGATIVE_ZERO - from_zero : POSITIVE_ZERO + from_zero);
}

template <class T>
void add_comparisons(Table& table, const char* type) {
  auto add = [&](const char* relation, bool (*holds)(T, T)) {
    add_relation(table, relation, type, each_lane(holds));
  };
  for_each_comparison<T>(add);
  add("f", [](T, T) { return false; });
  add(is_float<T> ? "tru" : "t", [](T, T) { return true; });
  add(is_float<T> ? "neq" : "ne", [](T a, T b) { return !(a == b); });
  if constexpr (is_float<T>) {  // These differ from the opposite comparison where a source is NaN.
    add("nlt", [](T a, T b) { return !(a < b); });
    add("nle", [](T a, T b) { return !(a <= b); });
    add("ngt", [](T a, T b) { return !(a > b); });
    add("nge", [](T a, T b) { return !(a >= b); });
    add("lg", [](T a, T b) { return a < b || a > b; });
    add("nlg", [](T a, T b) { return !(a < b || a > b); });
    add("o", [](T a, T b) { return a == a && b == b; });
    add("u", [](T a, T b) { return a != a || b != b; });
    add_relation(table, "class", type, each_lane(is_of_class<T>));
  }
}

}  // namespace

void add_comparison_instructions(Table& table) {
  add_comparisons<i16>(table, "i16");
  add_comparisons<u16>(table, "u16");
  add_comparisons<i32>(table, "i32");
  add_comparisons<u32>(table, "u32");
  add_comparisons<i64>(table, "i64");
  add_comparisons<u64>(table, "u64");
  add_comparisons<f16>(table, "f16");
  add_comparisons<f32>(table, "f32");
  add_comparisons<f64>(table, "f64");
}
