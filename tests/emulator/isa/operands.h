// Reads and writes operands as C++ values, so that an instruction can be a plain function.
#pragma once

#include <cmath>
#include <tuple>
#include <type_traits>

#include "instruction.h"

// A result that comes with a carry, a borrow or an overflow.
template <class T>
struct WithCarry {
  T value;
  bool carry;
};

template <class T>
constexpr bool has_carry = false;
template <class T>
constexpr bool has_carry<WithCarry<T>> = true;

template <class T>
WithCarry<T> add_with_carry(T a, T b, bool carry) {
  T sum;
  bool first = __builtin_add_overflow(a, b, &sum);
  bool second = __builtin_add_overflow(sum, carry, &sum);
  return {sum, first || second};
}

template <class T>
WithCarry<T> subtract_with_borrow(T a, T b, bool borrow) {
  T difference;
  bool first = __builtin_sub_overflow(a, b, &difference);
  bool second = __builtin_sub_overflow(difference, borrow, &difference);
  return {difference, first || second};
}

inline u32 reverse_bits(u32 value) {
  u32 reversed = 0;
  for (int i = 0; i < 32; i++) reversed |= u32{bit(value, i)} << (31 - i);
  return reversed;
}

template <class T>
u64 to_bits(T value) {
  if constexpr (std::is_same_v<T, f32>) return std::bit_cast<u32>(value);
  else if constexpr (std::is_same_v<T, f64>) return std::bit_cast<u64>(value);
  else return static_cast<std::make_unsigned_t<T>>(value);
}

template <class T>
T from_bits(u64 bits) {
  if constexpr (std::is_same_v<T, f32>) return std::bit_cast<f32>(static_cast<u32>(bits));
  else if constexpr (std::is_same_v<T, f64>) return std::bit_cast<f64>(bits);
  else return static_cast<T>(bits);
}

// An operand's bits, where an instruction wants a T. A constant's bits depend on that type.
template <class T>
u64 read_bits(const Wave& wave, const Operand& operand, int lane) {
  constexpr bool is_wide = sizeof(T) == 8;
  switch (operand.kind) {
    case Operand::VECTOR:
      return join(wave.vectors[operand.first][lane],
                  is_wide ? wave.vectors[operand.first + 1][lane] : 0);
    case Operand::SCALAR: return is_wide ? wave.pair(operand.first) : wave.scalars[operand.first];
    case Operand::REAL: return is_wide ? to_bits(operand.real) : to_bits<f32>(operand.real);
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
T read(const Wave& wave, const Operand& operand, int lane = 0) {
  if constexpr (std::is_same_v<T, bool>) {
    return bit(read<u64>(wave, operand), lane);
  } else {
    u64 bits = read_bits<T>(wave, operand, lane) >> operand.shift & low_bits(operand.bits);
    constexpr u64 sign = 1ull << (8 * sizeof(T) - 1);
    if (operand.absolute) bits &= ~sign;
    if (operand.negated) bits ^= sign;
    return from_bits<T>(bits);
  }
}

template <class T>
void write(Wave& wave, const Operand& operand, T value, int lane = 0) {
  u64 bits = to_bits(value);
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
