// What lies over the logits as they are read: the row's mask, and the patches that `penalties.wgsl`
// left in scratch for the tokens that bias or a penalty changes.
//
// A mask's index is checked against their count, and a word against their width. Scratch has a
// mark and a patch for every column.

#import base/params
#import base/key

struct Overlay {
    // The row's entry in the mask map. One that names no mask gets the row refused.
    mask: u32,
    is_on: bool,
    scratch: u32,
}

// A bit for each token of a run, as it was loaded, and whether each word counts. Choosing at once
// would wait for the load.
struct Changes {
    mask_word: u32,
    is_within_mask: bool,
    patched: u32,
    is_in_row: bool,
}

var<private> overlay: Overlay;

fn open_overlay(batch_row: u32, scratch_at: u32) {
    var mask = NONE;
#if MASKED
    if (params.mask_map_at != NONE) {
        mask = mask_map[params.mask_map_at + batch_row];
    } else if (params.mask_count != NONE) {
        mask = batch_row;
    }
#endif
    overlay = Overlay(mask, true, scratch_at);
}

fn has_bad_mask() -> bool {
    return (overlay.mask != NONE) & (overlay.mask >= params.mask_count);
}

// A word that does not count is read from the start of its array.
fn fetch_changes(run: u32, is_in_row: bool) -> Changes {
    var changes = Changes(0xFFFFFFFFu, true, 0u, is_in_row);
#if MASKED
    if (overlay.is_on && overlay.mask < params.mask_count) {
        let place = params.masks_at + overlay.mask * params.mask_stride + run;
        changes.is_within_mask = is_in_row & (run < params.mask_words);
        changes.mask_word = masks[select(0u, place, changes.is_within_mask)];
    }
#endif
#if ADJUSTED
    // A kernel that makes the patches cannot find them in scratch yet.
#if !ADJUSTS_HERE
    if (overlay.is_on) {
        let place = overlay.scratch + params.marks_offset + select(0u, run, is_in_row);
        changes.patched = scratch_word(place);
    }
#endif
#endif
    return changes;
}

fn allowed_bits(changes: Changes) -> u32 {
    return select(0u, changes.mask_word, changes.is_within_mask);
}

fn patch_place(column: u32) -> u32 {
    return overlay.scratch + params.patches_offset + column;
}

fn four_bits(word: u32, first_column: u32) -> vec4<bool> {
    return (vec4(word >> (first_column % 32u)) & vec4(1u, 2u, 4u, 8u)) != vec4(0u);
}

// A banned NaN stays a NaN, so that its row is still flagged.
fn overlaid_octet(plain: Octet, changes: Changes, octet: u32) -> Octet {
    var keys = plain;
#if ADJUSTED
    if (changes.is_in_row & (((changes.patched >> (8u * octet % 32u)) & 0xFFu) != 0u)) {
#unroll i 2
        let first = 8u * octet + 4u * i;
        let patches = scratch_quad(patch_place(first));
        keys[i] = select(keys[i], patches, four_bits(changes.patched, first));
#endunroll
    }
#endif
#if MASKED
#unroll i 2
    let lowered = min(keys[i], vec4(KEY_WORST_INFINITY));
    keys[i] = select(lowered, keys[i], four_bits(allowed_bits(changes), 8u * octet + 4u * i));
#endunroll
#endif
    return keys;
}

fn overlaid_key(plain: u32, column: u32) -> u32 {
    let changes = fetch_changes(column / 32u, true);
    var key = plain;
#if ADJUSTED
    // Loaded before it is known to be needed, so that it does not wait for its mark.
    let patched = scratch_word(patch_place(column));
    key = select(key, patched, four_bits(changes.patched, column).x);
#endif
    return select(min(key, KEY_WORST_INFINITY), key, four_bits(allowed_bits(changes), column).x);
}
