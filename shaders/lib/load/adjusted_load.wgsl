// What changes logits as they are read: the row's mask, and the keys that `sample/penalties` left
// in scratch for the tokens that bias or a penalty adjusts.
//
// A mask's index is checked against their count, and a word against their width. Scratch has a
// bit and a key for every column.

#import base/key
#if ADJUSTED
#import base/scratch
#endif

struct Adjustments {
    // The row's entry in the mask map. One that names no mask gets the row refused.
    mask: u32,
    are_on: bool,
    // The row's first word of scratch.
    scratch: u32,
}

// A bit for each token of a chunk, as it was loaded, and whether each word counts. Choosing at
// once would wait for the load.
struct ChunkBits {
    mask_word: u32,
    is_within_mask: bool,
    adjusted: u32,
    is_in_row: bool,
}

fn open_adjustments(batch_row: u32, scratch_at: u32) -> Adjustments {
    var mask = NONE;
#if MASKED
    if (params.mask_map_at != NONE) {
        mask = mask_map[params.mask_map_at + batch_row];
    } else if (params.mask_count != NONE) {
        mask = batch_row;
    }
#endif
    return Adjustments(mask, true, scratch_at);
}

fn has_bad_mask(adjustments: Adjustments) -> bool {
    return (adjustments.mask != NONE) & (adjustments.mask >= params.mask_count);
}

// A word that does not count is read from the start of its array.
fn fetch_chunk_bits(adjustments: Adjustments, chunk: u32, is_in_row: bool) -> ChunkBits {
    var bits = ChunkBits(0xFFFFFFFFu, true, 0u, is_in_row);
#if MASKED
    if (adjustments.are_on && adjustments.mask < params.mask_count) {
        let place = params.masks_at + adjustments.mask * params.mask_stride + chunk;
        bits.is_within_mask = is_in_row & (chunk < params.mask_words);
        bits.mask_word = masks[select(0u, place, bits.is_within_mask)];
    }
#endif
#if ADJUSTED
#if !ADJUSTS_HERE
    if (adjustments.are_on) {
        let first = adjustments.scratch + params.adjusted_bits_offset;
        bits.adjusted = scratch_word(first + select(0u, chunk, is_in_row));
    }
#endif
#endif
    return bits;
}

fn allowed_bits(bits: ChunkBits) -> u32 {
    return select(0u, bits.mask_word, bits.is_within_mask);
}

fn adjusted_key_at(adjustments: Adjustments, column: u32) -> u32 {
    return adjustments.scratch + params.adjusted_keys_offset + column;
}

fn four_bits(word: u32, first_column: u32) -> vec4<bool> {
    return (vec4(word >> (first_column % 32u)) & vec4(1u, 2u, 4u, 8u)) != vec4(0u);
}

// A banned NaN stays a NaN, so that its row is still flagged.
fn adjust_octet(adjustments: Adjustments, plain: Octet, bits: ChunkBits, octet: u32) -> Octet {
    var keys = plain;
#if ADJUSTED
    if (bits.is_in_row & (((bits.adjusted >> (8u * octet % 32u)) & 0xFFu) != 0u)) {
#unroll i 2
        let first = 8u * octet + 4u * i;
        let adjusted = scratch_quad(adjusted_key_at(adjustments, first));
        keys[i] = select(keys[i], adjusted, four_bits(bits.adjusted, first));
#endunroll
    }
#endif
#if MASKED
#unroll i 2
    let lowered = min(keys[i], vec4(KEY_WORST_INFINITY));
    keys[i] = select(lowered, keys[i], four_bits(allowed_bits(bits), 8u * octet + 4u * i));
#endunroll
#endif
    return keys;
}

fn adjust_key(adjustments: Adjustments, plain: u32, column: u32) -> u32 {
    let bits = fetch_chunk_bits(adjustments, column / 32u, true);
    var key = plain;
#if ADJUSTED
    // Loaded before it is known to be needed, so that it does not wait for its bit.
    let adjusted = scratch_word(adjusted_key_at(adjustments, column));
    key = select(key, adjusted, four_bits(bits.adjusted, column).x);
#endif
    return select(min(key, KEY_WORST_INFINITY), key, four_bits(allowed_bits(bits), column).x);
}
