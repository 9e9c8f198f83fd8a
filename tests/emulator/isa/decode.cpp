// Decodes machine code by parsing the text that LLVM's disassembler prints for it.
#include <dlfcn.h>

#include <cstdio>
#include <cstring>
#include <mutex>
#include <set>
#include <unordered_map>

#include "../driver/settings.h"
#include "instruction.h"

namespace {

constexpr size_t LONGEST_ENCODING = 8;

class Disassembler {
 public:
  Disassembler() : llvm_(dlopen(LLVM_LIBRARY, RTLD_LAZY)) {
    if (!llvm_) throw Unsupported{dlerror()};
    find<void()>("LLVMInitializeAMDGPUTargetInfo")();
    find<void()>("LLVMInitializeAMDGPUTargetMC")();
    find<void()>("LLVMInitializeAMDGPUDisassembler")();
    using Create = void*(const char*, const char*, void*, int, void*, void*);
    context_ =
        find<Create>("LLVMCreateDisasmCPU")("amdgcn-amd-amdhsa", gpu_target(), {}, 0, {}, {});
  }

  Instruction read(u64 encoding) {
    char text[512] = "";
    Instruction instruction;
    instruction.encoding = encoding;
    instruction.size = find<size_t(void*, void*, u64, u64, char*, size_t)>(
        "LLVMDisasmInstruction")(context_, &encoding, LONGEST_ENCODING, 0, text, sizeof text);
    if (instruction.size == 0) throw Unsupported{"bytes that are no instruction"};
    instruction.text = text + strspn(text, " \t");
    return instruction;
  }

 private:
  template <class Function>
  Function* find(const char* name) {
    return reinterpret_cast<Function*>(dlsym(llvm_, name));
  }

  void* llvm_;
  void* context_;
};

// Splits at spaces outside brackets. An operand that another follows keeps its comma.
std::vector<std::string> words_of(const std::string& text) {
  std::vector<std::string> words(1);
  int depth = 0;
  for (char letter : text) {
    if (letter == '(' || letter == '[') depth++;
    if (letter == ')' || letter == ']') depth--;
    if (letter != ' ' || depth > 0) words.back() += letter;
    else if (!words.back().empty()) words.emplace_back();
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

// Removes both ends of a text, if it has them.
bool strip(std::string& text, const std::string& start, const std::string& end) {
  if (!text.starts_with(start) || !text.ends_with(end)) return false;
  text = text.substr(start.size(), text.size() - start.size() - end.size());
  return true;
}

// vcc, or its half vcc_lo or vcc_hi, and the like.
bool parse_named_register(std::string text, Operand& operand) {
  static const std::map<std::string, ScalarRegister> NAMES = {
      {"vcc", VCC},
      {"exec", EXEC},
      {"m0", M0},
      {"flat_scratch", FLAT_SCRATCH},
      {"src_shared_base", SHARED_BASE},
      {"src_private_base", PRIVATE_BASE},
  };
  bool is_high = strip(text, "", "_hi");
  bool is_single = is_high || strip(text, "", "_lo") || text == "m0";
  if (!NAMES.count(text)) return false;
  operand.kind = Operand::SCALAR;
  operand.first = NAMES.at(text) + is_high;
  operand.count = is_single ? 1 : 2;
  return true;
}

// s3, v[4:7] or a0.
bool parse_numbered_register(const std::string& text, Operand& operand) {
  char file;
  int first, last;
  if (sscanf(text.c_str(), "%c[%d:%d]", &file, &first, &last) != 3) {
    if (sscanf(text.c_str(), "%c%d", &file, &first) != 2) return false;
    last = first;
  }
  if (!strchr("sva", file)) return false;
  operand.kind = file == 's' ? Operand::SCALAR : Operand::VECTOR;
  operand.first = file == 'a' ? FIRST_ACCUMULATOR + first : first;
  operand.count = last - first + 1;
  return true;
}

bool is_number(const std::string& text) { return isdigit(text[text.starts_with('-') ? 1 : 0]); }

Operand parse_operand(std::string text) {
  Operand operand;
  operand.negated = (!is_number(text) && strip(text, "-", "")) || strip(text, "neg(", ")");
  operand.absolute = strip(text, "|", "|");
  if (strip(text, "sext(", ")")) operand.rest = Operand::SIGN;
  strip(text, "lit(", ")");
  if (is_number(text) && text.find('.') != std::string::npos) {
    operand.kind = Operand::REAL;
    operand.real = std::stod(text);
  } else if (is_number(text)) {
    operand.kind = text.starts_with("0x") ? Operand::LITERAL : Operand::INTEGER;
    operand.integer = std::stoull(text, nullptr, 0);
  } else if (!parse_named_register(text, operand) && !parse_numbered_register(text, operand)) {
    if (text != "off" && !text.starts_with("gpr_idx(")) throw Unsupported{"the operand " + text};
  }
  return operand;
}

// What an entry of the table must take, for each of these modifiers.
const auto& NEEDS = *new std::map<std::string, u32>{
    {"clamp", CLAMP},          {"mul", SCALE},           {"div", SCALE},
    {"op_sel", OP_SEL},        {"op_sel_hi", OP_SEL_HI}, {"neg_lo", NEGATE_HALVES},
    {"neg_hi", NEGATE_HALVES}, {"cbsz", BROADCAST},      {"abid", BROADCAST},
    {"blgp", BROADCAST},
};

// A modifier that the emulator ignored without knowing it could give wrong results in silence.
void parse_modifier(const std::string& word, Instruction& instruction) {
  static const std::set<std::string> KNOWN = {
      // Addresses, and hints to caches
      "offset",
      "offset0",
      "offset1",
      "offen",
      "glc",
      "slc",
      "sc0",
      "sc1",
      "nt",
      // SDWA, which computes on a byte or word of each source
      "src0_sel",
      "src1_sel",
      "dst_sel",
      "dst_unused",
      // DPP
      "quad_perm",
      "row_shl",
      "row_shr",
      "row_ror",
      "wave_shl",
      "wave_shr",
      "wave_rol",
      "wave_ror",
      "row_mirror",
      "row_half_mirror",
      "row_bcast",
      "row_mask",
      "bank_mask",
      "bound_ctrl",
  };
  size_t colon = word.find(':');
  std::string name = word.substr(0, colon);
  if (!KNOWN.count(name) && !NEEDS.count(name)) throw Unsupported{"the modifier " + word};
  instruction.modifiers[name] = colon == std::string::npos ? "" : word.substr(colon + 1);
}

// BYTE_0 to BYTE_3, WORD_0, WORD_1 or DWORD.
void select_part(const std::string& part, Operand& operand) {
  if (part == "DWORD") return;
  operand.bits = part.starts_with("BYTE") ? 8 : 16;
  operand.shift = operand.bits * (part.back() - '0');
}

void parse_arguments(const std::vector<std::string>& words, Instruction& instruction) {
  bool is_operand = true;
  for (size_t i = 1; i < words.size(); i++) {
    std::string word = words[i];
    bool has_comma = strip(word, "", ",");
    if (is_operand) instruction.operands.push_back(parse_operand(word));
    else parse_modifier(word, instruction);
    is_operand = has_comma;
  }
  instruction.offset = instruction.number("offset");
  if (instruction.has("mul")) instruction.scale = instruction.number("mul");
  if (instruction.has("div")) instruction.scale = 1.0f / instruction.number("div");
  instruction.clamps = instruction.has("clamp");
  if (instruction.has("dst_sel")) {
    Operand& destination = instruction.operands[0];
    select_part(instruction.modifiers["dst_sel"], destination);
    if (instruction.modifiers["dst_unused"] == "UNUSED_SEXT") destination.rest = Operand::SIGN;
    if (instruction.modifiers["dst_unused"] == "UNUSED_PRESERVE") destination.rest = Operand::KEPT;
  }
  if (instruction.has("src0_sel")) {
    // An instruction such as v_add_co_u32 names its carry before its sources.
    size_t first = instruction.name.find("_co_") == std::string::npos ? 1 : 2;
    select_part(instruction.modifiers["src0_sel"], instruction.operands[first]);
    if (instruction.has("src1_sel"))
      select_part(instruction.modifiers["src1_sel"], instruction.operands[first + 1]);
  }
}

// Whether an s_setreg_imm32_b32 leaves floats rounding to nearest, and overflowing.
bool keeps_rounding(u64 encoding) {
  constexpr u32 MODE_REGISTER = 1, ROUNDING = 0xf, SATURATION = 1 << 23;
  int id = encoding & 63, first = encoding >> 6 & 31, count = (encoding >> 11 & 31) + 1;
  u64 set = (encoding >> 32 & low_bits(count)) << first;
  return id != MODE_REGISTER || !(set & (ROUNDING | SATURATION));
}

// Waits, caches and priorities mean nothing to an interpreter. A wave that sleeps wakes by itself
// at its next turn.
bool has_no_effect(const Instruction& instruction) {
  static const std::set<std::string> NAMES = {
      "s_nop",
      "v_nop",
      "ds_nop",
      "s_waitcnt",
      "s_setprio",
      "s_wakeup",
      "s_icache_inv",
      "s_dcache_inv",
      "s_dcache_inv_vol",
      "s_dcache_wb",
      "s_dcache_wb_vol",
      "buffer_inv",
      "buffer_invl2",
      "buffer_wbl2",
      "buffer_wbinvl1",
      "buffer_wbinvl1_vol",
  };
  if (instruction.name != "s_setreg_imm32_b32") return NAMES.count(instruction.name);
  if (!keeps_rounding(instruction.encoding)) throw Unsupported{"another way of rounding"};
  return true;
}

const Entry& entry_for(const Instruction& instruction) {
  const Entry* saturating =
      instruction.clamps ? Table::find(instruction.name + " clamp") : nullptr;
  const Entry* entry = saturating ? saturating : Table::find(instruction.name);
  if (!entry) throw Unsupported{"the instruction " + instruction.name};
  u32 takes = entry->takes | (saturating ? CLAMP : 0);
  for (const auto& [modifier, needed] : NEEDS)
    if (instruction.has(modifier) && !(takes & needed))
      throw Unsupported{"the modifier " + modifier};
  return *entry;
}

void parse(Instruction& instruction) {
  std::vector<std::string> words = words_of(instruction.text);
  std::string& name = instruction.name = words[0];
  bool is_dpp = strip(name, "", "_dpp");
  for (const char* encoding : {"_e32", "_e64", "_sdwa"}) strip(name, "", encoding);
  if (has_no_effect(instruction)) {
    instruction.execute = [](Wave&, const Instruction&) {};
    return;
  }
  parse_arguments(words, instruction);
  const Entry& entry = entry_for(instruction);
  if (entry.prepare) entry.prepare(instruction);
  instruction.execute = entry.execute;
  if (is_dpp) instruction.execute = with_source_from_another_lane(instruction);
}

Instruction decode_anew(u64 encoding) {
  static std::mutex lock;
  std::lock_guard guard(lock);
  static Disassembler disassembler;
  Instruction instruction = disassembler.read(encoding);
  try {
    parse(instruction);
  } catch (const Unsupported& lack) {
    throw Unsupported{lack.what + ", in `" + instruction.text + "`"};
  }
  return instruction;
}

}  // namespace

i64 Instruction::number(const std::string& modifier) const {
  return has(modifier) ? strtoll(modifiers.at(modifier).c_str(), nullptr, 0) : 0;
}

u32 Instruction::list(const std::string& modifier, u32 otherwise, int bits_per_entry) const {
  if (!has(modifier)) return otherwise;
  u32 packed = 0, entries = 0;
  for (char letter : modifiers.at(modifier))
    if (isdigit(letter)) packed |= (letter - '0') << bits_per_entry * entries++;
  return packed;
}

// Kept by encoding, not by address: ROCr loads new code where old code was.
const Instruction& decode(u64 address) {
  static thread_local std::unordered_map<u64, Instruction> known;
  u64 encoding;
  memcpy(&encoding, reinterpret_cast<void*>(address), LONGEST_ENCODING);
  auto found = known.find(encoding);
  if (found == known.end()) found = known.emplace(encoding, decode_anew(encoding)).first;
  return found->second;
}
