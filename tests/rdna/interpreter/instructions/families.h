// Each file here defines one family of instructions, after the pseudo-code in AMD's manuals for
// RDNA 3, RDNA 4 and CDNA 3. Only what the kernels' compilers use is defined, with its near kin.
#pragma once

#include "../wave.h"

namespace rdna {

void define_scalar(Definitions&);
void define_control(Definitions&);
void define_vector_integer(Definitions&);
void define_float(Definitions&);
void define_compare(Definitions&);
void define_cross_lane(Definitions&);
void define_matrix(Definitions&);
void define_lds(Definitions&);
void define_global(Definitions&);

// Counts from the lowest bit, or the highest. With no bit set, it is -1.
template <class T> u32 first_set_bit(T word) { return word ? std::countr_zero(word) : ~0u; }
template <class T> u32 first_set_bit_from_top(T word) {
    return word ? std::countl_zero(word) : ~0u;
}

inline i32 signed_field(i32 word, u32 first, u32 count) {
    if (count >= 32) return word >> first;
    return count == 0 ? 0 : i32(u32(word >> first) << (32 - count)) >> (32 - count);
}

}  // namespace rdna
