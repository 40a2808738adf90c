// From LLVM's text to an instruction. Whatever is not understood makes the whole unknown.

#include <cstdio>
#include <cstdlib>
#include <map>
#include <optional>

#include "instruction.h"

namespace rdna {
namespace {

// Splits at spaces and commas outside brackets.
std::vector<std::string> words_of(std::string_view text) {
    std::vector<std::string> words(1);
    int depth = 0;
    for (char letter : text) {
        depth += (letter == '[' || letter == '(') - (letter == ']' || letter == ')');
        bool parts = depth == 0 && (letter == ' ' || letter == '\t' || letter == ',');
        if (!parts) words.back() += letter;
        if (parts && !words.back().empty()) words.emplace_back();
    }
    if (words.back().empty()) words.pop_back();
    return words;
}

bool strip(std::string& word, std::string_view before, std::string_view after) {
    if (!word.starts_with(before) || !word.ends_with(after)) return false;
    word = word.substr(before.size(), word.size() - before.size() - after.size());
    return true;
}

bool is_number(const std::string& word) { return std::isdigit(word[word[0] == '-']); }

std::optional<Operand> operand_of(std::string word) {
    Operand operand;
    operand.extends_sign = strip(word, "sext(", ")");
    operand.is_negated = strip(word, "neg(", ")") || (!is_number(word) && strip(word, "-", ""));
    operand.is_absolute = strip(word, "|", "|");
    strip(word, "lit(", ")");
    if (strip(word, "", ".l")) operand.select_half(false);
    if (strip(word, "", ".h")) operand.select_half(true);

    static const std::map<std::string, std::pair<u32, u32>> named = {
        {"vcc", {VCC, 2}},
        {"vcc_lo", {VCC, 1}},
        {"vcc_hi", {VCC + 1, 1}},
        {"exec", {EXEC, 2}},
        {"exec_lo", {EXEC, 1}},
        {"exec_hi", {EXEC + 1, 1}},
        {"m0", {M0, 1}},
        {"null", {NOTHING, 1}},
        {"off", {NOTHING, 1}},
    };
    if (auto found = named.find(word); found != named.end()) {
        operand.kind = Operand::SCALAR;
        std::tie(operand.first, operand.count) = found->second;
    } else if (word == "src_scc") {
        operand.kind = Operand::SCC;
    } else if (is_number(word) && word.find('.') != word.npos) {
        operand.kind = Operand::FLOAT;
        operand.constant = to_bits(std::stod(word));
    } else if (is_number(word)) {
        operand.constant = std::strtoull(word.c_str(), nullptr, 0);
    } else {
        bool is_vector = strip(word, "v", ""), is_ttmp = strip(word, "ttmp", "");
        if (!is_vector && !is_ttmp && !strip(word, "s", "")) return std::nullopt;
        bool is_range = strip(word, "[", "]");
        if (!std::isdigit(word[0])) return std::nullopt;
        u32 first = std::stoi(word);
        operand.kind = is_vector ? Operand::VECTOR : Operand::SCALAR;
        operand.first = first + (is_ttmp ? TTMP : 0);
        if (is_range) operand.count = std::stoi(word.substr(word.find(':') + 1)) - first + 1;
    }
    return operand;
}

// The words after the operands: `glc`, `offset:4`, `vmcnt(0)` or `op_sel:[0,1]`.
class Modifiers {
    std::map<std::string, std::string> left;

public:
    void add(const std::string& word) {
        size_t end = word.find_first_of(":(");
        left[word.substr(0, end)] = end == word.npos ? "" : word.substr(end + 1);
    }

    bool are_all_taken() const { return left.empty(); }

    std::optional<std::string> take(const std::string& key) {
        auto taken = left.extract(key);
        return taken ? std::optional(taken.mapped()) : std::nullopt;
    }

    bool flag(const std::string& key) { return take(key).has_value(); }

    int number(const std::string& key, int otherwise) {
        auto value = take(key);
        return value ? std::strtol(value->c_str(), nullptr, 0) : otherwise;
    }

    // Of single digits.
    std::vector<int> list(const std::string& key) {
        std::vector<int> digits;
        for (char letter : take(key).value_or("")) {
            if (std::isdigit(letter)) digits.push_back(letter - '0');
        }
        return digits;
    }

    u8 bits(const std::string& key) {
        u8 all = 0, place = 0;
        for (int digit : list(key)) all |= digit << place++;
        return all;
    }
};

// DPP moves values within groups of 4 or 8 lanes, or rows of 16.
void read_dpp(Instruction& in, Modifiers& modifiers) {
    auto set = [&](auto source_of) {
        in.dpp = std::make_unique<Dpp>();
        for (u32 lane = 0; lane < MOST_LANES; lane++) in.dpp->source[lane] = source_of(int(lane));
    };
    if (auto from = modifiers.list("quad_perm"); !from.empty()) {
        set([&](int lane) { return lane / 4 * 4 + from[lane % 4]; });
    } else if (auto from = modifiers.list("dpp8"); !from.empty()) {
        set([&](int lane) { return lane / 8 * 8 + from[lane % 8]; });
    } else if (int by = modifiers.number("row_shr", 0)) {
        set([&](int lane) { return lane % 16 >= by ? lane - by : -1; });
    } else if (int by = modifiers.number("row_shl", 0)) {
        set([&](int lane) { return lane % 16 + by < 16 ? lane + by : -1; });
    } else if (int by = modifiers.number("row_ror", 0)) {
        set([&](int lane) { return lane / 16 * 16 + (lane + 16 - by) % 16; });
    } else if (int from = modifiers.number("row_share", -1); from >= 0) {
        set([&](int lane) { return lane / 16 * 16 + from; });
    } else if (int by = modifiers.number("row_xmask", -1); by >= 0) {
        set([&](int lane) { return lane ^ by; });
    } else if (modifiers.flag("row_mirror")) {
        set([](int lane) { return lane ^ 15; });
    } else if (modifiers.flag("row_half_mirror")) {
        set([](int lane) { return lane ^ 7; });
    } else {
        return;
    }
    in.dpp->reads_idle_lanes = modifiers.number("fi", 0);
    u32 rows = modifiers.number("row_mask", 15), banks = modifiers.number("bank_mask", 15);
    bool pads_with_zero = modifiers.flag("bound_ctrl");
    for (u32 lane = 0; lane < MOST_LANES; lane++) {
        bool is_chosen = (rows >> lane / 16 & 1) && (banks >> lane / 4 % 4 & 1);
        bool has_source = in.dpp->source[lane] >= 0 || pads_with_zero;
        if (!is_chosen || !has_source) in.writable &= ~(LaneMask(1) << lane);
    }
}

// `ds_swizzle` moves values within 32 lanes, by a pattern that is printed as its offset.
bool read_swizzle(Instruction& in, Modifiers& modifiers) {
    std::string pattern = modifiers.take("offset").value_or("");
    int goes_back = 0, by = 0;
    bool rotates = std::sscanf(pattern.c_str(), "swizzle(ROTATE,%d,%d)", &goes_back, &by) == 2;
    if (!rotates && std::sscanf(pattern.c_str(), "swizzle(SWAP,%d)", &by) != 1) return false;
    in.dpp = std::make_unique<Dpp>();
    for (u32 lane = 0; lane < MOST_LANES; lane++) {
        u32 rotated = lane / 32 * 32 + (lane + (goes_back ? -by : by)) % 32;
        in.dpp->source[lane] = rotates ? rotated : lane ^ by;
    }
    return true;
}

// SDWA names a byte or a half of an operand.
bool read_sdwa(Instruction& in, Modifiers& modifiers, u32 first_source) {
    auto select = [&](const char* key, u32 place) {
        std::string part = modifiers.take(key).value_or("DWORD");
        if (part == "DWORD") return;
        Operand& operand = in.operands[place];
        operand.width = part.starts_with("BYTE") ? 8 : 16;
        operand.shift = operand.width * (part.back() - '0');
    };
    select("dst_sel", 0), select("src0_sel", first_source), select("src1_sel", first_source + 1);
    auto rest = modifiers.take("dst_unused");
    if (rest) in.operands[0].keeps_rest = rest == "UNUSED_PRESERVE";
    return rest != "UNUSED_SEXT";
}

// The bits that choose caches, by the tables of LLVM's AMDGPU memory model.
bool read_cache_bits(Instruction& in, Modifiers& modifiers, Family family) {
    bool glc = modifiers.flag("glc"), dlc = modifiers.flag("dlc");
    bool sc0 = modifiers.flag("sc0"), sc1 = modifiers.flag("sc1");
    std::string scope = modifiers.take("scope").value_or("SCOPE_CU");
    std::string hint = modifiers.take("th").value_or("");
    if (glc || sc0 || scope == "SCOPE_SE") in.scope = Scope::WORKGROUP;
    bool passes_l1 = glc && (dlc || family == Family::RDNA3);
    if (passes_l1 || sc1 || scope == "SCOPE_DEV" || scope == "SCOPE_SYS") in.scope = Scope::DEVICE;
    in.returns_old = in.transfer.update && (in.loads || glc || sc0 || hint == "TH_ATOMIC_RETURN");
    return hint.empty() || hint == "TH_ATOMIC_RETURN";
}

void read_halves(Instruction& in, Modifiers& modifiers, Family family) {
    if (in.has_half_result && in.operands[0].width == 32) {
        in.operands[0].select_half(false);
        in.operands[0].keeps_rest = family != Family::CDNA3;
    }
    if (in.transfer.half) in.operands[in.variant].select_half(in.transfer.half == Transfer::HIGH);
    if (in.reads_op_sel) {
        in.op_sel = modifiers.bits("op_sel"), in.op_sel_hi = modifiers.bits("op_sel_hi");
        return;
    }
    // The sources come first in the list, and the result last.
    std::vector<int> is_high = modifiers.list("op_sel");
    for (u32 place = 0; place < is_high.size(); place++) {
        if (is_high[place]) in.operands[(place + 1) % is_high.size()].select_half(true);
    }
}

// LLVM prints their registers for 32 lanes, whatever the wave has.
void size_matrices(Instruction& in, const Target& target) {
    in.operands[0].count = 256 / target.lanes;
    if (in.operands[3].kind == Operand::VECTOR) in.operands[3].count = in.operands[0].count;
    if (target.family() == Family::RDNA4)
        in.operands[1].count = in.operands[2].count = 128 / target.lanes;
}

Registers registers_of(const Operand& operand) {
    Registers registers;
    for (u32 place = operand.first; place < operand.first + operand.count; place++) {
        if (operand.kind == Operand::SCALAR && place != NOTHING) registers.set(place);
        if (operand.kind != Operand::VECTOR) continue;
        registers[SCALARS + 2 * place] = operand.shift < 16;
        registers[SCALARS + 2 * place + 1] = operand.shift + operand.width > 16;
    }
    return registers;
}

void list_registers(Instruction& in) {
    for (u32 place = 0; place < in.operands.size(); place++) {
        Registers own = registers_of(in.operands[place]);
        if (place == 0 && (in.loads || in.returns_old)) in.loaded = own;
        if (place > 0 || !in.loads) in.touched |= own;
    }
}

std::unique_ptr<Instruction> parse_single(std::string_view text, const Target& target) {
    std::vector<std::string> words = words_of(text);
    auto in = std::make_unique<Instruction>();
    Modifiers modifiers;
    for (u32 place = 1; place < words.size(); place++) {
        std::optional<Operand> operand = operand_of(words[place]);
        operand ? in->operands.push_back(*operand) : modifiers.add(words[place]);
    }
    std::string name = rdna3_name(words[0]) + (modifiers.flag("clamp") ? " clamp" : "");
    auto definition = definitions().find(name);
    if (definition == definitions().end()) return nullptr;
    static_cast<Definition&>(*in) = definition->second;
    if (in->is_hint) return in;
    if (name == "ds_swizzle_b32" && !read_swizzle(*in, modifiers)) return nullptr;

    in->offset = modifiers.number("offset", 0);
    in->pair_offsets[0] = modifiers.number("offset0", 0);
    in->pair_offsets[1] = modifiers.number("offset1", 0);
    in->has_vector_offset = modifiers.flag("offen");
    in->vmcnt = modifiers.number("vmcnt", -1), in->lgkmcnt = modifiers.number("lgkmcnt", -1);
    // No kernel exports.
    modifiers.take("expcnt");
    in->truth_table = modifiers.number("bitop3", 0);
    if (name.ends_with("_f32") && !name.starts_with("v_cvt")) {
        in->scale = float(modifiers.number("mul", 1)) / modifiers.number("div", 1);
    }
    read_dpp(*in, modifiers);
    read_halves(*in, modifiers, target.family());
    u32 results = name.starts_with("v_cmpx") ? 0 : name.find("_co_") != name.npos ? 2 : 1;
    bool is_known = read_sdwa(*in, modifiers, results)
        && read_cache_bits(*in, modifiers, target.family()) && modifiers.are_all_taken();
    if (!is_known) return nullptr;

    if (name.starts_with("v_wmma")) size_matrices(*in, target);
    if (in->accumulates) in->operands.push_back(in->operands[0]);
    if (in->reads_vcc || words[0] == "v_dual_cndmask_b32")
        in->operands.push_back(*operand_of(target.lanes == 64 ? "vcc" : "vcc_lo"));
    list_registers(*in);
    return in;
}

}  // namespace

std::unique_ptr<Instruction> parse(std::string_view text, const Target& target) {
    size_t cut = text.find("::");
    auto in = parse_single(text.substr(0, cut), target);
    if (in && cut != text.npos) {
        in->dual = parse_single(text.substr(cut + 2), target);
        if (!in->dual) return nullptr;
        in->touched |= in->dual->touched;
    }
    if (in) in->text = text;
    return in;
}

}  // namespace rdna
