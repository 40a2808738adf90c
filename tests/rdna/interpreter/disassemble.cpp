// LLVM's disassembler, by its C interface. The build defines LLVM_LIBRARY as its path.

#include <map>
#include <mutex>

#include <dlfcn.h>

#include "program.h"

namespace rdna {
namespace {

// It is loaded late and kept private: it is large, and Mesa has an LLVM of its own.
template <class Function> Function* llvm(const char* name) {
    static void* library = dlopen(LLVM_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    void* function = library ? dlsym(library, name) : nullptr;
    if (!function) FAIL("%s does not give %s", LLVM_LIBRARY, name);
    return reinterpret_cast<Function*>(function);
}

void* disassembler_for(const Target& target) {
    static auto& made = *new std::map<std::pair<std::string, u32>, void*>;
    void*& own = made[{target.processor, target.lanes}];
    if (own) return own;
    llvm<void()>("LLVMInitializeAMDGPUTargetInfo")();
    llvm<void()>("LLVMInitializeAMDGPUTargetMC")();
    llvm<void()>("LLVMInitializeAMDGPUDisassembler")();
    using Create = void*(const char*, const char*, const char*, void*, int, void*, void*);
    // From RDNA 3 on, an operand can name a register's high half.
    const char* halves = target.family() >= Family::RDNA3 ? ",+real-true16" : "";
    std::string features = format("+wavefrontsize%u%s", target.lanes, halves);
    own = llvm<Create>("LLVMCreateDisasmCPUFeatures")(
        "amdgcn-amd-amdhsa", target.processor.c_str(), features.c_str(), nullptr, 0, nullptr,
        nullptr);
    if (!own) FAIL("LLVM does not know %s", target.processor.c_str());
    return own;
}

// It has no bytes if LLVM refuses it.
Line first_line(void* disassembler, std::span<const u8> code) {
    using Read = size_t(void*, const u8*, u64, u64, char*, size_t);
    static Read* read = llvm<Read>("LLVMDisasmInstruction");
    char text[256] = "";
    u32 bytes = read(disassembler, code.data(), code.size(), 0, text, sizeof text);
    return {text + std::strspn(text, " \t"), bytes};
}

// RADV's compiler keeps four words in s[104:107], which runs into VCC, and LLVM refuses that. So
// this tries s[96:99] in each field that can name four scalar registers.
Line line_that_reaches_vcc(void* disassembler, std::span<const u8> code, Family family) {
    struct Field {
        u32 encoding, first_bit, bits, registers_a_unit;
    };
    constexpr u32 SCALAR_MEMORY = 0x3D, BUFFER = 0x38, BUFFER_OF_RDNA4 = 0x31;
    const Field fields[] = {
        {SCALAR_MEMORY, 0, 6, 2},
        {SCALAR_MEMORY, 6, 7, 1},
        family == Family::RDNA4 ? Field{BUFFER_OF_RDNA4, 41, 7, 1} : Field{BUFFER, 48, 5, 4},
    };
    u64 words[2] = {};
    std::memcpy(words, code.data(), std::min(code.size(), sizeof words));
    for (auto [encoding, first_bit, bits, unit] : fields) {
        if (field(words[0], 26, 6) == encoding && field(words[0], first_bit, bits) * unit == 104) {
            words[0] -= u64(8 / unit) << first_bit;
        }
    }
    Line line = first_line(disassembler, {reinterpret_cast<u8*>(words), sizeof words});
    size_t at = line.text.find("s[96:99]");
    bool is_clear = at != line.text.npos && at == line.text.rfind("s[96:99]");
    if (!is_clear) FAIL("LLVM cannot disassemble %016lx", words[0]);
    line.text.replace(at, 8, "s[104:107]");
    return line;
}

}  // namespace

std::vector<Line> disassemble(std::span<const u8> code, const Target& target) {
    static std::mutex mutex;
    std::lock_guard lock(mutex);
    void* disassembler = disassembler_for(target);
    std::vector<Line> lines;
    while (!code.empty()) {
        Line line = first_line(disassembler, code);
        if (line.bytes == 0) line = line_that_reaches_vcc(disassembler, code, target.family());
        if (line.text.starts_with("s_code_end")) break;
        code = code.subspan(line.bytes);
        lines.push_back(std::move(line));
    }
    return lines;
}

}  // namespace rdna
