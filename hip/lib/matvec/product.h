// Weights times TOKEN_TILE vectors. A logical warp takes four rows, and each
// lane the same piece of all four, so one read of a vector serves four weights.
//
// No weight is dequantised: a group adds `size × Σ value × x + offset × Σ x`. For each round of
// pieces, the workgroup stages the vectors' columns in LDS, in the order in which lanes read
// them. A spare cell after each piece holds its groups' Σ x, and keeps lanes in different banks.
//
// A row or a block past the end is read as the last one, and such a block is multiplied by zeros.
#pragma once

#include "formats.h"
#include "hidden.h"

template <u32 FORMAT, u32 WARP_LANES, u32 TOKEN_TILE> struct Product {
    using Own = Piece<FORMAT>;
    static constexpr u32 ROWS = 4 * MATVEC_THREADS / WARP_LANES;
    static constexpr u32 WORDS = Own::WORDS, GROUPS = Own::GROUPS, GROUP_GAP = Own::GROUP_GAP;
    static constexpr u32 QUADS = GROUPS * WORDS, PIECE_CELLS = QUADS + 1;
    static constexpr u32 BLOCK_PIECES = Own::BLOCK_QUADS / QUADS, ROUND_QUADS = WARP_LANES * QUADS;

    // The last lane of each logical warp gets the products of the four rows from `first_row`.
    static DEVICE Sums<TOKEN_TILE> run(
        const Arguments& args, u32 first_row, u32 rows, const Vectors& vectors) {
        u32 lane = thread_index() % WARP_LANES, piece = lane % BLOCK_PIECES, starts[4];
        u32 blocks = args.params.width / (4 * Own::BLOCK_QUADS);
        UNROLL(i, 4) starts[i] = lesser(first_row + i, rows - 1) * blocks;
        Sums<TOKEN_TILE> sums;
        KEEP_ROLLED
        for (u32 first = 0; first < blocks; first += WARP_LANES / BLOCK_PIECES) {
            u32 block = lesser(first + lane / BLOCK_PIECES, blocks - 1);
            Own own[4];
            UNROLL(i, 4) own[i].load(args.weights + (starts[i] + block) * Own::BLOCK_BYTES, piece);
            stage(first * Own::BLOCK_QUADS, vectors);
            UNROLL(group, GROUPS) add_group(sums, own, lane, group);
        }
        sums.template total<WARP_LANES>();
        return sums;
    }

private:
    static DEVICE Floats* staged() { return reinterpret_cast<Floats*>(launch_lds()); }

    // A group's quads go to neighbouring lanes, which sum them between themselves.
    static DEVICE void stage(u32 first_quad, const Vectors& vectors) {
        static_assert((WORDS == 2 || WORDS == 4) && MATVEC_THREADS % ROUND_QUADS == 0);
        constexpr u32 FETCHES = (TOKEN_TILE * ROUND_QUADS + MATVEC_THREADS - 1) / MATVEC_THREADS;
        u32 thread = thread_index(), quad = first_quad + thread % ROUND_QUADS;
        Floats fetched[FETCHES];
        vectors.load(fetched, [&](u32 turn) -> VectorPlace {
            return {lesser((turn * MATVEC_THREADS + thread) / ROUND_QUADS, TOKEN_TILE - 1), quad};
        });
        barrier();
        vectors.widen(fetched);
        UNROLL(turn, FETCHES) {
            Floats x;
            UNROLL(i, 4) x.at[i] = quad < vectors.quads ? fetched[turn].at[i] : 0;
            float sum = (x.at[0] + x.at[1]) + (x.at[2] + x.at[3]);
            sum += float_of(swap_in_quad<1>(bits_of(sum)));
            if constexpr (WORDS == 4) sum += float_of(swap_in_quad<2>(bits_of(sum)));
            u32 place = turn * MATVEC_THREADS + thread, group = place / GROUP_GAP % GROUPS;
            u32 word = place / (GROUPS * GROUP_GAP) * GROUP_GAP + place % GROUP_GAP;
            if (place >= TOKEN_TILE * ROUND_QUADS) continue;
            Floats* cells = staged() + word / WORDS * PIECE_CELLS;
            cells[group * WORDS + word % WORDS] = x;
            if (HAS_SCALES<FORMAT> && word % WORDS == 0) cells[QUADS].at[group] = sum;
        }
        barrier();
    }

    static DEVICE void add_group(Sums<TOKEN_TILE>& sums, const Own (&own)[4], u32 lane, u32 group) {
        const Floats* cells = staged() + lane * PIECE_CELLS;
        u32 piece = lane % BLOCK_PIECES;
        Sums<TOKEN_TILE> dots;
        UNROLL(word, WORDS) {
            Floats values[4];
            UNROLL(row, 4) values[row] = own[row].values(piece, word, group);
            UNROLL(token, TOKEN_TILE) {
                Floats x = cells[token * WARP_LANES * PIECE_CELLS + group * WORDS + word];
                float* dot = dots.token[token].at;
                UNROLL(row, 4) dot[row] = add_dot(dot[row], values[row], x);
            }
            dots.pin();
        }
        UNROLL(row, 4)
            UNROLL(token, TOKEN_TILE) {
                float &sum = sums.token[token].at[row], dot = dots.token[token].at[row];
                if constexpr (HAS_SCALES<FORMAT>) {
                    GroupScale scale = own[row].group_scale(piece, group);
                    float x = cells[token * WARP_LANES * PIECE_CELLS + QUADS].at[group];
                    sum = multiply_add(scale.size, dot, multiply_add(scale.offset, x, sum));
                } else {
                    sum += dot;
                }
            }
    }
};
