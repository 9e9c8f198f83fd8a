// The matrix cores: D = A B + C, with each matrix spread over the registers of all 64 lanes.
//
// A is size x depth, B is depth x size, and C and D are square. The layouts are those of AMD's
// CDNA instruction set manual, for the instructions that multiply one block.
#include "operands.h"

namespace {

constexpr int LARGEST_SIZE = 32, LARGEST_DEPTH = 16;

// The upper half of a float.
struct bf16 {
  u16 bits;
};

// One of the values that lie side by side in a lane's registers. A constant fills every place.
template <class T>
f64 element(const Wave& wave, Operand operand, int lane, int index) {
  if (operand.kind == Operand::VECTOR) operand.first += index * sizeof(T) / sizeof(u32);
  if constexpr (std::is_same_v<T, bf16>)
    return from_bits<f32>(read<u32>(wave, operand, lane) >> (index % 2 * 16) << 16);
  else return read<T>(wave, operand, lane);
}

template <class Factor, class Sum>
Execute multiply(int size, int depth) {
  // A group of `size` lanes holds a lane for each row of A, and for each column of the others.
  int groups = LANES / size, factors_per_lane = depth / groups;
  // The rows of C and D are dealt to the groups in turn: doubles singly, and floats by fours.
  int rows_per_turn = sizeof(Sum) == sizeof(f64) ? 1 : 4;

  return [=](Wave& wave, const Instruction& in) {
    f64 a[LARGEST_SIZE][LARGEST_DEPTH], b[LARGEST_SIZE][LARGEST_DEPTH];
    for (int i = 0; i < size; i++) {
      for (int k = 0; k < depth; k++) {
        int lane = k / factors_per_lane * size + i, index = k % factors_per_lane;
        a[i][k] = element<Factor>(wave, in.operands[1], lane, index);
        b[i][k] = element<Factor>(wave, in.operands[2], lane, index);
      }
    }
    // D may overlap C in any way, so nothing is written until all is read.
    int sums_per_lane = size / groups;
    Sum sums[LANES][LARGEST_SIZE];
    for (int lane = 0; lane < LANES; lane++) {
      for (int index = 0; index < sums_per_lane; index++) {
        int turn = index / rows_per_turn * groups + lane / size;
        int row = turn * rows_per_turn + index % rows_per_turn, column = lane % size;
        f64 sum = element<Sum>(wave, in.operands[3], lane, index);
        for (int k = 0; k < depth; k++) sum += a[row][k] * b[column][k];
        sums[lane][index] = sum;
      }
    }
    Operand destination = in.operands[0];
    destination.count = sizeof(Sum) / sizeof(u32);
    for (int index = 0; index < sums_per_lane; index++, destination.first += destination.count)
      for (int lane = 0; lane < LANES; lane++) write(wave, destination, sums[lane][index], lane);
  };
}

}  // namespace

void add_matrix_instructions(Table& table) {
  auto add = [&](const char* on_gfx90a, const char* on_gfx942, Execute execute) {
    table[on_gfx90a] = table[on_gfx942] = execute;
  };
  add("v_mfma_f32_16x16x4f32", "v_mfma_f32_16x16x4_f32", multiply<f32, f32>(16, 4));
  add("v_mfma_f32_32x32x2f32", "v_mfma_f32_32x32x2_f32", multiply<f32, f32>(32, 2));
  add("v_mfma_f64_16x16x4f64", "v_mfma_f64_16x16x4_f64", multiply<f64, f64>(16, 4));
  add("v_mfma_f32_16x16x16bf16_1k", "v_mfma_f32_16x16x16_bf16", multiply<bf16, f32>(16, 16));
  add("v_mfma_f32_32x32x8bf16_1k", "v_mfma_f32_32x32x8_bf16", multiply<bf16, f32>(32, 8));
}
