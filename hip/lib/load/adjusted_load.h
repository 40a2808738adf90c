// What lies over the logits as they are read: the row's mask, and the patches that `penalties.h`
// left in scratch for the tokens that bias or a penalty changes.
//
// A mask's index is checked against their count, and a word against their width. Scratch has a
// mark and a patch for every column.
#pragma once

#include "../base/key.h"

// A bit for each token of an octet, from the lowest up.
struct Changes {
    u32 allowed = ~0u, patched = 0;
};

// By default it lays nothing over a row.
struct Overlay {
    static constexpr u32 MASKED = 1, ADJUSTED = 2;

    // Whether the kernel has any layers, so that top-k has no code for them.
    bool is_possible;
    u32 layers;
    const u32* mask;
    u32 mask_words;
    const u32* marks;
    // How far the patches lie after the marks.
    u32 to_patches;

    DEVICE bool has(u32 layer) const { return is_possible && (afresh(layers) & layer) != 0; }

    // For a run that starts inside the row. Its words are not yet shifted, so nothing waits here.
    DEVICE Changes fetch(u32 run) const {
        Changes changes = {};
        if (has(MASKED)) changes.allowed = run < mask_words ? mask[run] : 0;
        if (has(ADJUSTED)) changes.patched = marks[run];
        return changes;
    }

    // A banned NaN stays a NaN, so that its row is still flagged.
    static DEVICE u32 unless_banned(u32 key, u32 allowed) {
        return allowed & 1 ? key : lesser(key, KEY_WORST_INFINITY);
    }

    DEVICE void lay_over(u32 (&keys)[8], Changes changes, u32 octet) const {
        u32 shift = octet % RUN_OCTETS * 8;
        u32 patched = changes.patched >> shift & 0xFF;
        if (is_possible && patched != 0) {
            Keys<1> all;
            all.load_octet(0, marks + (to_patches + 8 * octet));
            UNROLL(i, 8) keys[i] = patched >> i & 1 ? all.octet[0][i] : keys[i];
        }
        if (has(MASKED))
            UNROLL(i, 8) keys[i] = unless_banned(keys[i], changes.allowed >> shift >> i);
    }

    // The patch is loaded before it is known to be needed, so that it does not wait for its mark.
    DEVICE u32 lay_over(u32 key, u32 column) const {
        Changes changes = fetch(column / 32);
        u32 patch = has(ADJUSTED) ? marks[to_patches + column] : key;
        key = changes.patched >> column % 32 & 1 ? patch : key;
        return unless_banned(key, changes.allowed >> column % 32);
    }
};

// A row's entry in the mask map. One that names no mask gets the row refused.
DEVICE u32 mask_of(const Arguments& args, u32 batch_row) {
    if (args.mask_map) return args.mask_map[batch_row];
    return args.params.mask_count == NONE ? NONE : batch_row;
}

DEVICE Overlay open_overlay(const Arguments& args, u32 mask, const u32* scratch) {
    const Params& params = args.params;
    u32 layers = (mask < params.mask_count ? Overlay::MASKED : 0)
        | args.constants.adjusted * Overlay::ADJUSTED;
    // These places are not read unless their layer is there.
    const u32* words = args.masks + (params.masks_at + mask * params.mask_stride);
    u32 to_patches = params.patches_offset - params.marks_offset;
    return {
        true, uniform(layers), words, params.mask_words, scratch + params.marks_offset, to_patches};
}
