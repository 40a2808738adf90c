// A sampled row, with its request read from its slot and checked.
//
// Every launch derives the same request and route from the same words. A list's count is checked
// against its capacity, and top-k is clamped to the row, so garbage in a slot stays in bounds.
#pragma once

#include "../base/float.h"
#include "../softmax/filters.h"
#include "gumbel.h"
#include "slot.h"

struct Request : FilteredRow {
    u32 batch_row = args.params.first_row + group_y();
    u32 mask = mask_of(args, batch_row);
    Slot slot = open_slot(args, batch_row);

    DEVICE explicit Request(const Arguments& args)
        : FilteredRow{args, open_columns(args, group_y(), 0, args.params.columns)} {
        row.adjustments = open_adjustments(args, mask, row.scratch);
        // Only its counters can change in a launch, and `Slot::append` says why that is safe.
        const Quad* quads = reinterpret_cast<const Quad*>(slot.words);
        UNROLL(quad, SLOT_HEADER_QUADS) header.quads[quad] = load_uniform(quads + quad);
    }

    // Around a long search, opening it again is cheaper than holding it in registers.
    DEVICE Request reopened() const { return Request(reload(args)); }

    DEVICE Scale scale() const { return {header[SLOT_SCALE_MANTISSA], header[SLOT_SCALE_SHIFT]}; }
    DEVICE u32 bias_count() const { return args.constants.adjusted ? header[SLOT_BIAS_COUNT] : 0; }

    // A shard's columns start at a multiple of 8 tokens, and under masks of 32.
    DEVICE u32 column_of(u32 token) const { return token - args.params.token_base; }

    // With the draft's earlier tokens.
    DEVICE u32 history_length() const { return header[SLOT_LENGTH] + slot.drafted; }
    DEVICE bool is_too_short() const { return history_length() < header[SLOT_MIN_LENGTH]; }

    // Whether the penalties or the rules need more tokens than the ring holds.
    DEVICE bool has_outgrown_ring() const {
        u32 length = history_length();
        u32 seen =
            lesser(header[SLOT_WINDOW], length - lesser(length, header[SLOT_FIRST_PENALISED]));
        seen = greater(seen, lesser(header[SLOT_LOOK_BACK], length));
        u32 held = length - lesser(length, header[SLOT_FIRST_HELD]);
        return seen > lesser(args.params.ring_capacity, held);
    }

    DEVICE Noise noise() const {
        u32 position = header[SLOT_POSITION] + slot.drafted;
        return {header[SLOT_SEED_LOW], header[SLOT_SEED_HIGH], header[SLOT_STREAM], position};
    }

    DEVICE bool has_valid_settings() const {
        bool valid = ((header[SLOT_FLAGS] & ~ALL_FLAGS) == SLOT_TAG) & scale().is_valid()
            & filter_scale().is_valid() & (header[SLOT_TOP_K] != 0)
            & (header[SLOT_STOPPED] <= row.length)
            & (header[SLOT_STOP_COUNT] <= args.params.stop_capacity);
        if (args.constants.adjusted) {
            valid &= (bias_count() <= args.params.bias_capacity)
                & is_positive_and_finite(header[SLOT_REPETITION])
                & is_finite(header[SLOT_FREQUENCY]) & is_finite(header[SLOT_PRESENCE]);
        }
        if (args.constants.log_probs) {
            // No survey records what both distributions at once would read.
            valid &= is_positive_and_finite(header[SLOT_TEMPERATURE])
                & (header[SLOT_BEST_COUNT] <= SMALL_K)
                & !(asks_for(FLAG_LOG_PROBS_RAW) & asks_for(FLAG_LOG_PROBS_FINAL));
        }
        return valid;
    }

    DEVICE bool has_every_stage() const {
        const Constants& constants = args.constants;
        u32 missing = constants.missing_flags | (verifies(args) ? FLAG_STATEFUL : 0);
        return (top_k() <= args.params.promised_top_k) & !asks_for(missing)
            & (!constants.log_probs | (header[SLOT_BEST_COUNT] <= args.params.most_best));
    }

    // The status of a row that nothing can be done for, or 0.
    DEVICE u32 early_refusal() const {
        bool has_bad_mask = (mask != NONE) & (mask >= args.params.mask_count);
        if (slot.is_padding()) return STATUS_SKIPPED;
        if (slot.is_missing() | has_bad_mask | (slot.drafted > MAX_DRAFT)) return STATUS_BAD_MAP;
        if (!has_valid_settings()) return STATUS_BAD_SETTINGS;
        if (header[SLOT_STOPPED] != 0) return STATUS_STOPPED | STATUS_SKIPPED;
        if (history_length() >= header[SLOT_MAX_LENGTH]) return STATUS_MAX_TOKENS | STATUS_SKIPPED;
        if (!has_every_stage()) return STATUS_BROKEN_PROMISE;
        return args.constants.adjusted && has_outgrown_ring() ? STATUS_HISTORY_FULL : 0;
    }

    // For the launches that draw: the status of a row that draws nothing, or 0.
    DEVICE u32 refusal() const {
        if (args.constants.remapped && !slot.is_padding()) {
            u32 note = load_uniform(notes_of(args) + NOTE_BAD_MAP);
            if (note != 0) return note == NOTED_BAD_SHARDS ? STATUS_BAD_SHARDS : STATUS_BAD_MAP;
        }
        if (u32 status = early_refusal()) return status;
        return !args.constants.has_filters && is_filtered() ? STATUS_BROKEN_PROMISE : 0;
    }

    // One workgroup ranks the tokens of such a top-k, and draws from them.
    DEVICE bool has_small_k() const { return args.constants.has_filters & (top_k() <= SMALL_K); }
    DEVICE bool has_large_k() const { return (top_k() > SMALL_K) & (top_k() < row.length); }

    DEVICE bool may_race() const {
        return !asks_for(FLAG_GREEDY | FLAG_RANGED) & (!has_small_k() | asks_for(FLAG_WHOLE_ROW));
    }

    // Whether top-p or a large top-k may need a search for its cutoff.
    DEVICE bool may_search() const { return may_race() & (asks_for(FLAG_TOP_P) | has_large_k()); }

    // Whether it has a top-p that is measured against all of the row.
    DEVICE bool weighs_whole_row() const {
        bool follows_min_p = asks_for(FLAG_MIN_P_FIRST) & (kept_distance() != NONE);
        bool comes_first = (top_k() == row.length) & !follows_min_p;
        return asks_for(FLAG_TOP_P) & (asks_for(FLAG_WHOLE_ROW) | comes_first);
    }

    // Whether a test of the winner may stand in for top-p's cutoff, which nothing else needs.
    DEVICE bool may_test_top_p() const {
        bool needs_cutoff = args.constants.counts_kept | asks_for(FLAG_LOG_PROBS_FINAL);
        return weighs_whole_row() & !needs_cutoff;
    }
};
