#include "program.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace rdna {
namespace {

// Variants of a kernel share most of their lines, so each is parsed once.
const Instruction* shared_instruction(const std::string& text, const Target& target) {
    using Parsed = std::unordered_map<std::string, std::unique_ptr<Instruction>>;
    static std::mutex mutex;
    static auto& parsed = *new std::map<std::pair<Family, u32>, Parsed>;
    std::lock_guard lock(mutex);
    std::unique_ptr<Instruction>& instruction = parsed[{target.family(), target.lanes}][text];
    if (!instruction) instruction = parse(text, target);
    return instruction.get();
}

u32 vector_registers_of(const Instruction& in) {
    u32 end = in.dual ? vector_registers_of(*in.dual) : 0;
    for (const Operand& operand : in.operands) {
        if (operand.kind == Operand::VECTOR)
            end = std::max<u32>(end, operand.first + operand.count);
    }
    return end;
}

}  // namespace

Program::Program(const std::vector<Line>& lines, const Target& target, u64 address)
    : target(target), address(address) {
    std::map<std::string, std::string> unknown;
    for (const auto& [text, bytes] : lines) {
        u32 start = steps.empty() ? 0 : steps.back().end;
        steps.push_back({shared_instruction(text, target), start, start + bytes});
        if (!steps.back().instruction) unknown[text.substr(0, text.find(' '))] = text;
    }
    if (!unknown.empty()) {
        std::string all;
        for (const auto& [name, text] : unknown) all += "\n    " + text;
        FAIL("unknown instructions for %s:%s", target.processor.c_str(), all.c_str());
    }
    for (Step& step : steps) {
        const Instruction& in = *step.instruction;
        vector_registers = std::max(vector_registers, vector_registers_of(in));
        if (!in.text.starts_with("s_branch") && !in.text.starts_with("s_cbranch")) continue;
        step.jump = step_at(step.end + 4 * i16(in.operands[0].constant)) - &step;
    }
}

const Step* Program::step_at(u64 offset) const {
    auto found = std::ranges::lower_bound(steps, offset, {}, &Step::start);
    if (found == steps.end() || found->start != offset) FAIL("a jump to +%#lx goes astray", offset);
    return &*found;
}

}  // namespace rdna
