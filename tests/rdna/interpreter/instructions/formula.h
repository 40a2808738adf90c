// Makes an instruction of a formula for one value. The formula's types say how to read its sources
// and write its result.
#pragma once

#include <tuple>

#include "families.h"

namespace rdna {

// A source's words, after DPP, the choice of a part, and the sign's modifiers.
struct Words {
    const u32 *low, *high;
};

Words read_words(
    Wave& wave, const Instruction& in, const Operand& operand, u64 scalar, u32 sign, bool is_first,
    Lanes& spare);

// Writes the first operand, in the lanes that are active.
void write_result(Wave& wave, const Instruction& in, Lanes& result);

void run_vector(Wave& wave, const Instruction& in);

// A card gives an idle lane's neighbours 0 or stale data, which no kernel should depend on.
[[noreturn]] void fail_for_idle_lane(u32 lane);

template <class T> class Source {
    Words words;

public:
    // DPP applies only to the first source.
    Source(Wave& wave, const Instruction& in, u32 place, bool is_first, Lanes& spare) {
        const Operand& operand = in.operands[place];
        if (operand.kind == Operand::VECTOR) {
            words = {wave.vector(operand.first), wave.vector(operand.first + 1)};
            bool is_plain = operand.width == 32 && !operand.is_negated && !operand.is_absolute;
            if (is_plain && !(is_first && in.dpp)) return;
        }
        using Whole = std::conditional_t<sizeof(T) == 2, u32, T>;
        u64 scalar = operand.kind == Operand::VECTOR ? 0
            : operand.kind == Operand::FLOAT         ? to_bits(wave.scalar<T>(operand))
                                                     : to_bits(wave.scalar<Whole>(operand));
        words = read_words(wave, in, operand, scalar, sizeof(T) == 2 ? 15 : 31, is_first, spare);
    }

    T operator[](u32 lane) const {
        return from_bits<T>(words.low[lane] | (sizeof(T) == 8 ? u64(words.high[lane]) << 32 : 0));
    }
};

template <class Formula, class Result, class... Types>
Definition in_each_lane(Result (Formula::*)(Types...) const) {
    auto compute = [](Wave& wave, const Instruction& in, Lanes& result) {
        Lanes spare[sizeof...(Types)];
        [&]<size_t... PLACE>(std::index_sequence<PLACE...>) {
            std::tuple sources{Source<Types>(wave, in, PLACE + 1, PLACE == 0, spare[PLACE])...};
            Lanes own;
            wave.each_lane([&](u32 lane) {
                u64 bits = to_bits(Formula{}(std::get<PLACE>(sources)[lane]...));
                own.low[lane] = bits;
                if constexpr (sizeof(Result) == 8) own.high[lane] = bits >> 32;
            });
            std::memcpy(&result, &own, sizeof(Result) == 8 ? sizeof own : sizeof own.low);
        }(std::index_sequence_for<Types...>());
    };
    return {.run = run_vector, .compute = compute, .has_half_result = sizeof(Result) == 2};
}

template <class Formula> Definition vector(Formula) { return in_each_lane(&Formula::operator()); }

// What a scalar instruction does with SCC. With GIVEN, its formula takes `bool& scc` first.
enum class Scc { KEPT, NONZERO, GIVEN };

template <Scc RULE, class Formula, class... Types> Definition once() {
    return {[](Wave& wave, const Instruction& in) {
        [&]<size_t... PLACE>(std::index_sequence<PLACE...>) {
            auto apply = [&](auto&... scc) {
                return Formula{}(scc..., wave.scalar<Types>(in.operands[PLACE + 1])...);
            };
            u64 bits;
            if constexpr (RULE == Scc::GIVEN) {
                bits = to_bits(apply(wave.scc));
            } else {
                bits = to_bits(apply());
            }
            if (RULE == Scc::NONZERO) wave.scc = bits != 0;
            wave.set_scalar(in.operands[0], bits);
        }(std::index_sequence_for<Types...>());
    }};
}

template <Scc RULE, class Formula, class Result, class... Types>
Definition once(Result (Formula::*)(Types...) const) {
    return once<RULE, Formula, Types...>();
}

template <Scc, class Formula, class Result, class... Types>
Definition once(Result (Formula::*)(bool&, Types...) const) {
    return once<Scc::GIVEN, Formula, Types...>();
}

template <Scc RULE = Scc::KEPT, class Formula> Definition scalar(Formula) {
    return once<RULE>(&Formula::operator());
}

inline Definition accumulating(Definition definition) {
    definition.accumulates = true;
    return definition;
}

}  // namespace rdna
