// A wave's product of 16 tokens and 16 rows over 16 columns of f16, by the card's matrix
// instructions. Both operands lie in LDS a row at a time, and take their columns in the same order.
//
// `Card::has_matrices` names the cards that have a branch here. No other is given such a kernel.
#pragma once

#include "../workgroup/subgroup.h"

template <class T, u32 COUNT> using Registers = T __attribute__((ext_vector_type(COUNT)));

// Of one of a lane's eight sums.
struct SumPlace {
    u32 token, row;
};

using SumMatrix = Registers<float, 8>;

#if defined(__NVPTX__)
#define HAS_MATRICES

struct Operand {
    u32 pairs[4];

    DEVICE void load(const Quad* first_row, u32 stride, u32 lane) {
        using InLds = const __attribute__((address_space(3))) Quad*;
        u32 address = u64((InLds)(first_row + lane % 16 * stride + lane / 16));
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
            : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
            : "r"(address)
            : "memory");
    }
};

// An instruction takes eight rows.
DEVICE SumMatrix multiply_add(const Operand& tokens, const Operand& rows, SumMatrix sums) {
    UNROLL(half, 2) {
        float own[4];
        UNROLL(i, 4) own[i] = sums[4 * half + i];
        asm volatile(
            "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(own[0]), "+f"(own[1]), "+f"(own[2]), "+f"(own[3])
            : "r"(tokens.pairs[0]), "r"(tokens.pairs[1]), "r"(tokens.pairs[2]),
            "r"(tokens.pairs[3]), "r"(rows.pairs[half]), "r"(rows.pairs[half + 2]));
        UNROLL(i, 4) sums[4 * half + i] = own[i];
    }
    return sums;
}

DEVICE SumPlace place_of_sum(u32 lane, u32 i) {
    return {lane / 4 + i / 2 % 2 * 8, i / 4 * 8 + lane % 4 * 2 + i % 2};
}

#elif defined(__GFX11__) && __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32)
#define HAS_MATRICES

// On RDNA 3, both halves of the wave hold all of it.
struct Operand {
    Registers<_Float16, 16> values;

    DEVICE void load(const Quad* first_row, u32 stride, u32 lane) {
        __builtin_memcpy(&values, first_row + lane % 16 * stride, sizeof values);
    }
};

DEVICE SumMatrix multiply_add(const Operand& tokens, const Operand& rows, SumMatrix sums) {
    return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(tokens.values, rows.values, sums);
}

DEVICE SumPlace place_of_sum(u32 lane, u32 i) { return {2 * i + lane / 16, lane % 16}; }

#elif defined(__GFX12__) && __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12)
#define HAS_MATRICES

// On RDNA 4, each half of the wave holds eight columns.
struct Operand {
    Registers<_Float16, 8> values;

    DEVICE void load(const Quad* first_row, u32 stride, u32 lane) {
        __builtin_memcpy(&values, first_row + lane % 16 * stride + lane / 16, sizeof values);
    }
};

DEVICE SumMatrix multiply_add(const Operand& tokens, const Operand& rows, SumMatrix sums) {
    return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(tokens.values, rows.values, sums);
}

DEVICE SumPlace place_of_sum(u32 lane, u32 i) { return {i + lane / 16 * 8, lane % 16}; }

#endif
