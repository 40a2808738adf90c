// What changes logits as they are read: the row's mask, and the keys that `sample/penalties` left
// in scratch for the tokens that bias or a penalty adjusts.
//
// A mask's index is checked against their count, and a word against their width. Scratch has a
// bit and a key for every column.
#pragma once

#include "../base/key.h"

// A bit for each token of an octet, from the lowest up.
struct ChunkBits {
    u32 allowed = ~0u, adjusted = 0;
};

// By default it lays nothing over a row.
struct Adjustments {
    static constexpr u32 MASKED = 1, ADJUSTED = 2;

    // Whether the kernel has any layers, so that top-k has no code for them.
    bool is_possible;
    u32 layers;
    const u32* mask;
    u32 mask_words;
    const u32* bits;
    // How far the adjusted keys lie after their bits.
    u32 to_keys;

    DEVICE bool has(u32 layer) const { return is_possible && (opaque_scalar(layers) & layer) != 0; }

    // For a chunk that starts inside the row. Its words are not yet shifted, so nothing waits here.
    DEVICE ChunkBits fetch(u32 chunk) const {
        ChunkBits chunk_bits = {};
        if (has(MASKED)) chunk_bits.allowed = chunk < mask_words ? mask[chunk] : 0;
        if (has(ADJUSTED)) chunk_bits.adjusted = bits[chunk];
        return chunk_bits;
    }

    // A banned NaN stays a NaN, so that its row is still flagged.
    static DEVICE u32 unless_banned(u32 key, u32 allowed) {
        return allowed & 1 ? key : lesser(key, KEY_WORST_INFINITY);
    }

    DEVICE void apply(u32 (&keys)[8], ChunkBits chunk_bits, u32 octet) const {
        u32 shift = octet % CHUNK_OCTETS * 8;
        u32 adjusted = chunk_bits.adjusted >> shift & 0xFF;
        if (is_possible && adjusted != 0) {
            Keys<1> all;
            all.load_octet(0, bits + (to_keys + 8 * octet));
            UNROLL(i, 8) keys[i] = adjusted >> i & 1 ? all.octet[0][i] : keys[i];
        }
        if (has(MASKED))
            UNROLL(i, 8) keys[i] = unless_banned(keys[i], chunk_bits.allowed >> shift >> i);
    }

    // The adjusted key is loaded before it is known to be needed, so that it does not wait for its
    // bit.
    DEVICE u32 apply(u32 key, u32 column) const {
        ChunkBits chunk_bits = fetch(column / 32);
        u32 new_key = has(ADJUSTED) ? bits[to_keys + column] : key;
        key = chunk_bits.adjusted >> column % 32 & 1 ? new_key : key;
        return unless_banned(key, chunk_bits.allowed >> column % 32);
    }
};

// A row's entry in the mask map. One that names no mask gets the row refused.
DEVICE u32 mask_of(const Arguments& args, u32 batch_row) {
    if (args.mask_map) return load_uniform(args.mask_map + batch_row);
    return args.params.mask_count == NONE ? NONE : batch_row;
}

DEVICE Adjustments open_adjustments(const Arguments& args, u32 mask, const u32* scratch) {
    const Params& params = args.params;
    u32 layers = (mask < params.mask_count ? Adjustments::MASKED : 0)
        | args.constants.adjusted * Adjustments::ADJUSTED;
    // These places are not read unless their layer is there.
    const u32* words = args.masks + (params.masks_at + mask * params.mask_stride);
    u32 to_keys = params.adjusted_keys_offset - params.adjusted_bits_offset;
    return {true, uniform(layers), words, params.mask_words, scratch + params.adjusted_bits_offset,
        to_keys};
}
