// Reads and writes operands as C++ values, so that an instruction can be a plain function.
#pragma once

#include "instruction.h"
#include "numbers.h"

// A constant such as 0.5. Where an instruction wants a pair, it is the lower of the two.
template <class T>
u64 bits_of_real(f64 real) {
  if (std::is_same_v<T, f16> || std::is_same_v<T, Pair<f16>>) return to_bits<f16>(real);
  return sizeof(T) == 8 && std::is_arithmetic_v<T> ? to_bits(real) : to_bits<f32>(real);
}

// An operand's bits, where an instruction wants a T. A constant's bits depend on that type.
template <class T>
inline u64 read_bits(const Wave& wave, const Operand& operand, int lane) {
  constexpr bool is_wide = sizeof(T) == 8;
  switch (operand.kind) {
    case Operand::VECTOR:
      return join(wave.vectors[operand.first][lane],
                  is_wide ? wave.vectors[operand.first + 1][lane] : 0);
    case Operand::SCALAR: return is_wide ? wave.pair(operand.first) : wave.scalars[operand.first];
    case Operand::REAL: return bits_of_real<T>(operand.real);
    case Operand::LITERAL:
      // A literal has 32 bits. They are a double's upper half, and a signed integer's lower one.
      if (operand.integer >> 32) return operand.integer;
      if (std::is_same_v<T, f64>) return operand.integer << 32;
      return std::is_signed_v<T> ? i64{static_cast<i32>(operand.integer)} : operand.integer;
    default: return operand.integer;
  }
}

// A bool is the lane's own bit of a mask.
template <class T>
inline T read(const Wave& wave, const Operand& operand, int lane = 0) {
  if constexpr (std::is_same_v<T, bool>) {
    return bit(read<u64>(wave, operand), lane);
  } else {
    u64 bits = read_bits<T>(wave, operand, lane) >> operand.shift & low_bits(operand.bits);
    if (operand.rest == Operand::SIGN) bits = sign_extend(bits, operand.bits);
    constexpr u64 sign = 1ull << (8 * sizeof(T) - 1);
    if (operand.absolute) bits &= ~sign;
    if (operand.negated) bits ^= sign;
    return from_bits<T>(bits);
  }
}

// A register's new bits, where the destination is only a part of it.
inline u32 with_part(u32 old, const Operand& operand, u64 bits) {
  u64 mask = low_bits(operand.bits);
  bits = operand.rest == Operand::SIGN ? sign_extend(bits, operand.bits) : bits & mask;
  return bits << operand.shift |
         (operand.rest == Operand::KEPT ? old & ~(mask << operand.shift) : 0);
}

template <class T>
inline void write(Wave& wave, const Operand& operand, T value, int lane = 0) {
  u64 bits = to_bits(value);
  if (operand.bits < 32) bits = with_part(wave.vectors[operand.first][lane], operand, bits);
  for (int i = 0; i < operand.count; i++, bits >>= 32) {
    if (operand.kind == Operand::VECTOR) wave.vectors[operand.first + i][lane] = bits;
    else wave.scalars[operand.first + i] = bits;
  }
}

// The table entries for eq, lt and the other comparisons that every type has.
template <class T, class Add>
void for_each_comparison(Add add) {
  add("eq", +[](T a, T b) { return a == b; });
  add("lt", +[](T a, T b) { return a < b; });
  add("le", +[](T a, T b) { return a <= b; });
  add("gt", +[](T a, T b) { return a > b; });
  add("ge", +[](T a, T b) { return a >= b; });
}
