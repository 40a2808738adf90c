// A kernel's instructions, in order.
#pragma once

#include <span>

#include "instruction.h"

namespace rdna {

struct Step {
    const Instruction* instruction;
    // Where it starts and ends, in bytes from the kernel's entry.
    u32 start, end;
    // For a branch, how many steps on it goes.
    i32 jump = 0;
};

struct Line {
    std::string text;
    u32 bytes;
};

// By LLVM, up to the end of the bytes or the first `s_code_end`.
std::vector<Line> disassemble(std::span<const u8> code, const Target& target);

struct Program {
    Target target;
    // The entry's address on the device.
    u64 address;
    std::vector<Step> steps;
    u32 vector_registers = 0;

    // Fails with the text of each kind of instruction that is not known, even if none would run.
    Program(const std::vector<Line>& lines, const Target& target, u64 address);

    // For a jump to so many bytes from the entry.
    const Step* step_at(u64 offset) const;
};

}  // namespace rdna
