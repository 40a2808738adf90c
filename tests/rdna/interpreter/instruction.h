// An instruction, as its text describes it, and what its name stands for.
#pragma once

#include <array>
#include <bitset>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base.h"

namespace rdna {

// The scalar registers that have names.
enum : u32 { VCC = 106, TTMP = 108, NOTHING = 124, M0 = 125, EXEC = 126, SCALARS = 128 };

// Scalar registers, then each half of each vector register.
using Registers = std::bitset<SCALARS + 2 * 256>;

// Each instruction asks this, and `std::bitset` would stop to test each word.
inline bool overlap(const Registers& a, const Registers& b) {
    auto *ours = reinterpret_cast<const u64*>(&a), *theirs = reinterpret_cast<const u64*>(&b);
    u64 both = 0;
    for (u32 word = 0; word < sizeof a / 8; word++) both |= ours[word] & theirs[word];
    return both != 0;
}

struct Operand {
    enum Kind : u8 { INTEGER, FLOAT, SCALAR, VECTOR, SCC } kind = INTEGER;
    // The bits of the register that are meant.
    u8 shift = 0, width = 32;
    bool extends_sign = false, is_absolute = false, is_negated = false;
    // A narrow result leaves the rest of its register as it was, or else clears it.
    bool keeps_rest = true;
    u16 first = 0, count = 1;
    // A float's is a double's bits.
    u64 constant = 0;

    void select_half(bool is_high) { shift = 16 * is_high, width = 16; }
};

// How far a load looks past its own caches, or an invalidation reaches.
enum class Scope : u8 { COMPUTE_UNIT, WORKGROUP, DEVICE };

// What a wave can wait for. Before RDNA 4 the last two share `lgkmcnt`, and on CDNA the first two
// share `vmcnt`.
enum Counter : u8 { LOADS, STORES, LDS, SCALAR_LOADS, COUNTERS };

struct Wave;
struct Instruction;

struct alignas(64) Lanes {
    u32 low[MOST_LANES], high[MOST_LANES];
};

// How a value passes between memory and registers.
struct Transfer {
    u8 bytes = 0;
    bool is_signed = false;
    enum Half : u8 { WHOLE, LOW, HIGH } half = WHOLE;
    // An atomic's new value.
    u64 (*update)(u64 old, u64 given) = nullptr;
};

struct Definition {
    void (*run)(Wave&, const Instruction&) = nullptr;
    // Vector arithmetic gives its result apart, as both halves of a dual instruction read first.
    void (*compute)(Wave&, const Instruction&, Lanes&) = nullptr;
    // The first operand is also the last source.
    bool accumulates = false;
    // VCC is a last source, though the text may not say so.
    bool reads_vcc = false;
    // The first operand is written when memory answers.
    bool loads = false;
    bool has_half_result = false;
    // It gives `op_sel` a meaning of its own.
    bool reads_op_sel = false;
    // Nothing that it does is modelled, so its operands are not read.
    bool is_hint = false;
    Transfer transfer;
    // Tells apart names that share `run`.
    u32 variant = 0;
};

// Lane `l` reads its first source from `source[l]`, or reads 0 if that is negative.
struct Dpp {
    std::array<signed char, MOST_LANES> source;
    bool reads_idle_lanes;
};

struct Instruction : Definition {
    std::string text;
    std::vector<Operand> operands;
    Registers touched, loaded;

    i32 offset = 0, pair_offsets[2] = {};
    bool has_vector_offset = false, returns_old = false;
    Scope scope = Scope::COMPUTE_UNIT;
    // For `s_waitcnt`. A negative one is not waited for.
    int vmcnt = -1, lgkmcnt = -1;
    u8 op_sel = 0, op_sel_hi = 0, truth_table = 0;
    // A float result is multiplied by this.
    float scale = 1;
    std::unique_ptr<Dpp> dpp;
    LaneMask writable = ~LaneMask(0);
    std::unique_ptr<Instruction> dual;
};

// The instructions, by their names in AMD's manual for RDNA 3. One that saturates has " clamp"
// after its name.
using Definitions = std::unordered_map<std::string, Definition>;

const Definitions& definitions();

// The name in `definitions` for what LLVM prints on any of the targets.
std::string rdna3_name(std::string printed);

// Null if the name, an operand or a modifier is not known.
std::unique_ptr<Instruction> parse(std::string_view text, const Target& target);

}  // namespace rdna
