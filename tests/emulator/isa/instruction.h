// A decoded instruction, and the table that says what each one does.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "wave.h"

struct Operand {
  enum Kind { OTHER, SCALAR, VECTOR, INTEGER, LITERAL, REAL };

  Kind kind = OTHER;         // OTHER is `off`, or an argument that nothing reads
  int first = 0, count = 1;  // of its registers
  i64 integer = 0;           // a LITERAL is an integer that the disassembler prints in hex
  f64 real = 0;
  bool negated = false, absolute = false;
  int shift = 0, bits = 64;  // the byte or word that an SDWA instruction selects
};

struct Instruction;
using Execute = std::function<void(Wave&, const Instruction&)>;

struct Instruction {
  std::string text, name;
  u64 encoding = 0;
  int size = 0;
  std::vector<Operand> operands;                 // the destination first
  std::map<std::string, std::string> modifiers;  // `offset:16`, or `glc` with no value
  i64 offset = 0;
  Execute execute;

  bool has(const std::string& modifier) const { return modifiers.count(modifier); }

  // The value of a modifier such as `offset0:4`, or 0.
  i64 number(const std::string& modifier) const;

  // A list such as `op_sel:[0,1]`, with its first entry in the lowest bits.
  u32 list(const std::string& modifier, u32 otherwise = 0, int bits_per_entry = 1) const;
};

// By name, without the suffix that tells the encoding.
using Table = std::map<std::string, Execute>;

void add_control_instructions(Table& table);
void add_scalar_instructions(Table& table);
void add_vector_instructions(Table& table);
void add_cross_lane_instructions(Table& table);
void add_memory_instructions(Table& table);
void add_matrix_instructions(Table& table);

// Runs an instruction whose first source comes from another lane (DPP).
Execute with_source_from_another_lane(const Instruction& instruction);

// The instruction at an address. Throws Unsupported if the emulator lacks it.
const Instruction& decode(u64 address);

struct Unsupported {
  std::string what;
};
