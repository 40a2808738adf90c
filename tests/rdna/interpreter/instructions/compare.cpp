// Comparisons: VOPC, SOPC, and those of SOPK. A variant is the set of outcomes that pass.

#include "formula.h"

namespace rdna {
namespace {

enum Outcome : u32 { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

template <class T> bool passes(u32 outcomes, T a, T b) {
    return outcomes & (a < b ? LESS : a == b ? EQUAL : a > b ? GREATER : UNORDERED);
}

// The mask's bits are for two kinds of NaN, and then from minus infinity up, by way of normal
// numbers, subnormal ones and zero.
template <class T> bool is_in_class(u32, T value, u32 mask) {
    constexpr u32 BITS = 8 * sizeof(T), MANTISSA = sizeof(T) == 2 ? 10 : 23;
    u32 size = field(to_bits(value), 0, BITS - 1),
        infinity = low_bits(BITS - 1 - MANTISSA) << MANTISSA;
    u32 rank = (size > 0) + (size >> MANTISSA > 0) + (size == infinity);
    u32 signed_rank = to_bits(value) >> (BITS - 1) ? 5 - rank : 6 + rank;
    return mask >> (size > infinity ? field(size, MANTISSA - 1, 1) : signed_rank) & 1;
}

// On RDNA, `v_cmpx` has no result but EXEC.
template <class A, class B, bool TEST(u32, A, B), bool SETS_EXEC>
void compare_lanes(Wave& wave, const Instruction& in) {
    u32 first = in.operands.size() - 2, outcomes = in.variant;
    Lanes spare[2];
    Source<A> a(wave, in, first, true, spare[0]);
    Source<B> b(wave, in, first + 1, false, spare[1]);
    LaneMask mask = wave.ballot([&](u32 lane) { return TEST(outcomes, a[lane], b[lane]); });
    mask &= wave.exec() & in.writable;
    if (first > 0) wave.set_scalar(in.operands[0], mask);
    if (SETS_EXEC) wave.set_exec(mask);
}

template <class A, class B, bool TEST(u32, A, B)>
void define_for_lanes(Definitions& all, const std::string& ending, u32 outcomes) {
    all["v_cmp_" + ending] = {.run = compare_lanes<A, B, TEST, false>, .variant = outcomes};
    all["v_cmpx_" + ending] = {.run = compare_lanes<A, B, TEST, true>, .variant = outcomes};
}

template <class T, class Second = T> void compare_scalars(Wave& wave, const Instruction& in) {
    T a = wave.scalar<T>(in.operands[0]), b = wave.scalar<Second>(in.operands[1]);
    wave.scc = passes(in.variant, a, b);
}

template <class T> void test_bit(Wave& wave, const Instruction& in) {
    u32 bit = wave.scalar<u32>(in.operands[1]) % (8 * sizeof(T));
    wave.scc = (wave.scalar<T>(in.operands[0]) >> bit & 1) == in.variant;
}

template <class T> void define_for(Definitions& all, const std::string& type) {
    auto define = [&](const std::string& relation, u32 outcomes) {
        std::string ending = relation + "_" + type;
        define_for_lanes<T, T, passes>(all, ending, outcomes);
        all["s_cmp_" + ending] = {.run = compare_scalars<T>, .variant = outcomes};
        using Short = std::conditional_t<std::is_signed_v<T>, i16, u16>;
        all["s_cmpk_" + ending] = {.run = compare_scalars<T, Short>, .variant = outcomes};
    };
    const std::pair<const char*, u32> relations[] = {
        {"lt", LESS},
        {"eq", EQUAL},
        {"le", LESS | EQUAL},
        {"gt", GREATER},
        {"lg", LESS | GREATER},
        {"ge", GREATER | EQUAL},
    };
    for (auto [relation, outcomes] : relations) {
        define(relation, outcomes);
        if (type[0] == 'f') define(std::string("n") + relation, outcomes ^ 15);
    }
    if (type[0] == 'f') define("o", LESS | EQUAL | GREATER), define("u", UNORDERED);
    if (type[0] != 'f') define("ne", LESS | GREATER);
}

}  // namespace

void define_compare(Definitions& all) {
    define_for<u16>(all, "u16");
    define_for<i16>(all, "i16");
    define_for<u32>(all, "u32");
    define_for<i32>(all, "i32");
    define_for<u64>(all, "u64");
    define_for<i64>(all, "i64");
    define_for<float>(all, "f32");
    define_for_lanes<f16, u32, is_in_class>(all, "class_f16", 0);
    define_for_lanes<float, u32, is_in_class>(all, "class_f32", 0);
    for (u32 bit : {0, 1}) {
        all[format("s_bitcmp%u_b32", bit)] = {.run = test_bit<u32>, .variant = bit};
        all[format("s_bitcmp%u_b64", bit)] = {.run = test_bit<u64>, .variant = bit};
    }
}

}  // namespace rdna
