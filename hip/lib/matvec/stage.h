// Brings weights and tokens to LDS, as the planes of f16s that matrices are loaded from.
//
// A step is 32 columns, of one group. ROWS_EACH threads share a step of ROWS_EACH rows of weights,
// and four share a token's. Both sides take a step's columns in the same order.
//
// A row, a block or a token past the end is read as the last one, and such a block is multiplied by
// zeros.
#pragma once

#include "formats.h"
#include "hidden.h"
#include "planes.h"

// A row has four cells for each plane. A spare one keeps neighbours in different banks.
constexpr u32 ROW_CELLS = 9;

DEVICE Quad* staged_weights() { return reinterpret_cast<Quad*>(launch_lds()); }
DEVICE Quad* staged_tokens() { return staged_weights() + MATVEC_THREADS * ROW_CELLS; }

template <u32 FORMAT> struct MatrixStage {
    using Own = Piece<FORMAT>;
    static constexpr u32 WORDS = Own::WORDS, GROUPS = Own::GROUPS, GROUP_GAP = Own::GROUP_GAP;
    static constexpr u32 ROWS_EACH = 8 / WORDS, BLOCK_PIECES = Own::BLOCK_QUADS / (GROUPS * WORDS);
    static constexpr u32 FETCHES = 4 * NATIVE_MATRIX_TILE / MATVEC_THREADS;

    // A round is a step for each group.
    struct Weights {
        Own rows[ROWS_EACH];
    };

    struct Tokens {
        Floats quads[2 * FETCHES];
    };

    static DEVICE i32 weight_gain(u32 band) {
        return HAS_SCALES<FORMAT> ? QuantisedBands::gain(band) : FloatBands::gain(band);
    }

    static DEVICE Weights load_weights(const Arguments& args, u32 first_row, u32 round) {
        u32 blocks = args.params.width / (4 * Own::BLOCK_QUADS), piece = own_piece(round);
        Weights loaded;
        UNROLL(i, ROWS_EACH) {
            u32 row = lesser(first_row + own_row(ROWS_EACH, i), args.params.part_rows - 1);
            u32 block = row * blocks + lesser(piece / BLOCK_PIECES, blocks - 1);
            loaded.rows[i].load(args.weights + block * Own::BLOCK_BYTES, piece % BLOCK_PIECES);
        }
        return loaded;
    }

    static DEVICE Tokens load_tokens(const Vectors& hidden, u32 step) {
        Tokens loaded;
        hidden.load(loaded.quads, [&](u32 i) -> VectorPlace {
            return {own_row(4, i / 2), own_quad(step) + i % 2};
        });
        return loaded;
    }

    // These two stage one band, and return a bit for each band that they met.
    static DEVICE u32 store_weights(
        const Weights& loaded, u32 round, u32 group, u32 band, u32 planes) {
        u32 piece = own_piece(round) % BLOCK_PIECES, met = 0;
        UNROLL(row, ROWS_EACH) {
            Floats quads[WORDS];
            UNROLL(word, WORDS) quads[word] = loaded.rows[row].values(piece, word, group);
            // Adding −0 compiles to nothing.
            GroupScale scale = {1, -0.0f};
            u32 own;
            if constexpr (HAS_SCALES<FORMAT>) {
                scale = loaded.rows[row].group_scale(piece, group);
                own = QuantisedBands::of(
                    multiply_add(__builtin_fabsf(scale.size), 256, __builtin_fabsf(scale.offset)));
            } else {
                own = FloatBands::of(largest_of(quads[0], quads[1]));
            }
            met |= 1 << own;
            float gain = own == band ? power_of_two(weight_gain(band)) : 0;
            float size = scale.size * gain,
                  offset = HAS_SCALES<FORMAT> ? scale.offset * gain : scale.offset;
            Quad* cells = staged_weights() + own_row(ROWS_EACH, row) * ROW_CELLS;
            UNROLL(pair, WORDS / 2) {
                float values[8];
                UNROLL(i, 8)
                    values[i] = multiply_add(quads[2 * pair + i / 4].at[i % 4], size, offset);
                store_planes(
                    cells + thread_index() % ROWS_EACH * (WORDS / 2) + pair, values, planes);
            }
        }
        return met;
    }

    static DEVICE u32 store_tokens(
        Tokens loaded, const Vectors& hidden, u32 step, u32 band, u32 planes) {
        hidden.widen(loaded.quads);
        u32 met = 0;
        UNROLL(turn, FETCHES) {
            if (hidden.first_token + turn * MATVEC_THREADS / 4 >= hidden.tokens) break;
            const Floats* quads = loaded.quads + 2 * turn;
            u32 own = HiddenBands::of(largest_of(quads[0], quads[1]));
            met |= 1 << own;
            bool counts = own == band && own_quad(step) < hidden.quads;
            float gain = counts ? power_of_two(HiddenBands::gain(band)) : 0, values[8];
            UNROLL(i, 8) values[i] = gain * quads[i / 4].at[i % 4];
            store_planes(
                staged_tokens() + own_row(4, turn) * ROW_CELLS + thread_index() % 4, values,
                planes);
        }
        return met;
    }

private:
    // Where so many threads share a row. Rows that are stored at once lie four apart, and so share
    // no bank.
    static DEVICE u32 own_row(u32 sharers, u32 turn) {
        u32 place = thread_index() / sharers;
        return turn * (MATVEC_THREADS / sharers) + (place & ~7) + place % 2 * 4 + place % 8 / 2;
    }

    static DEVICE u32 own_piece(u32 round) {
        return round * ROWS_EACH + thread_index() % ROWS_EACH;
    }

    // The first of the two quads that this thread takes of a token.
    static DEVICE u32 own_quad(u32 step) {
        u32 word = step / GROUPS * 8 + thread_index() % 4 * 2;
        return (word / GROUP_GAP * GROUPS + step % GROUPS) * GROUP_GAP + word % GROUP_GAP;
    }
};
