// Makes an instruction of a plain function, which each active lane runs on its own registers.
#pragma once

#include <tuple>

#include "operands.h"

// What `mul:2` and the like, and then `clamp`, do to a float.
template <class T>
T scaled(const Instruction& in, T value) {
  if constexpr (is_float<T>) {
    if (in.scale != 1) value = value * in.scale;
    if (in.clamps) value = value > 0 ? std::min<f64>(value, 1) : 0;
  }
  return value;
}

template <class T>
T next_source(const Wave& wave, const Operand*& next, int lane) {
  return read<T>(wave, *next++, lane);
}

template <class Result, class... Sources>
[[gnu::noinline]] Entry in_each_lane(Result (*function)(Sources...)) {
  auto execute = [=](Wave& wave, const Instruction& in) {
    u64 mask = 0;
    wave.for_each_active_lane([&](int lane) {
      const Operand* next = in.operands.data() + in.operands.size() - sizeof...(Sources);
      Result result =
          std::apply(function, std::tuple<Sources...>{next_source<Sources>(wave, next, lane)...});
      if constexpr (std::is_same_v<Result, bool>) {
        mask |= u64{result} << lane;
      } else if constexpr (has_carry<Result>) {
        write(wave, in.operands[0], result.value, lane);
        mask |= u64{result.carry} << lane;
      } else {
        write(wave, in.operands[0], scaled(in, result), lane);
      }
    });
    if (std::is_same_v<Result, bool>) write(wave, in.operands[0], mask);
    if (has_carry<Result>) write(wave, in.operands[1], mask);
  };
  return {execute, is_float<Result> ? CLAMP | SCALE : 0};
}

// The function's parameters are the instruction's last operands, so one more than it has sources
// takes in the old destination. A bool, as parameter, result or carry, is a lane's bit of a mask.
// A result of 16 bits clears the rest of its register.
template <class Function>
Entry each_lane(Function function) {
  return in_each_lane(+function);
}

template <class Result, class... Sources>
void select_halves(Instruction& in) {
  if (in.has("dst_sel")) return;  // SDWA has selected already.
  u32 selected = in.list("op_sel");
  if (selected && in.operands.size() == sizeof...(Sources))
    throw Unsupported{"op_sel where the destination is a source too"};
  auto select = [&](Operand& operand, size_t bytes) {
    bool is_upper = selected & 1;
    selected >>= 1;
    if (bytes == 2) operand.bits = 16, operand.shift = is_upper ? 16 : 0;
    else if (is_upper) throw Unsupported{"op_sel for a whole register"};
  };
  Operand* next = in.operands.data() + in.operands.size() - sizeof...(Sources);
  (select(*next++, sizeof(Sources)), ...);
  select(in.operands[0], sizeof(Result));
  in.operands[0].rest = Operand::KEPT;
}

template <class Result, class... Sources>
Entry on_selected_halves(Result (*function)(Sources...)) {
  Entry entry = in_each_lane(function);
  entry.takes |= OP_SEL;
  entry.prepare = select_halves<Result, Sources...>;
  return entry;
}

// As each_lane, but op_sel says in which half of its register each value of 16 bits lies, and the
// result leaves the other half as it was. gfx9 does so in the instructions that it added.
template <class Function>
Entry on_halves(Function function) {
  return on_selected_halves(+function);
}

// min3, max3 and med3. Where one of three is not a number, the median is the least of the others.
template <class T>
void add_choices_of_three(Table& table, const char* type) {
  auto median = [](T a, T b, T c) {
    if (a != a || b != b || c != c) return minimum(minimum(a, b), c);
    return maximum(minimum(a, b), minimum(maximum(a, b), c));
  };
  table.add(type,
            {
                {"v_min3_*", on_halves([](T a, T b, T c) { return minimum(minimum(a, b), c); })},
                {"v_max3_*", on_halves([](T a, T b, T c) { return maximum(maximum(a, b), c); })},
                {"v_med3_*", on_halves(median)},
            });
}
