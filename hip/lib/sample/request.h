// A sampled row, with its request read from its slot and checked.
//
// Every launch derives the same request and route from the same words. A list's count is checked
// against its capacity, and top-k is clamped to the row, so garbage in a slot stays in bounds.
#pragma once

#include "../base/float.h"
#include "../load/row.h"
#include "../softmax/score.h"
#include "gumbel.h"
#include "slot.h"

// The routes from PREFIX on end in a race.
enum class Route {
    // Nothing is drawn: see the request's refusal.
    REFUSED,
    // A small top-k: one workgroup lists the candidates and draws.
    SHORTLIST,
    // Any other filter: find where the kept prefix ends, then race.
    PREFIX,
    // No filter: race the whole row.
    RACE,
};

struct Request {
    const Arguments& args;
    u32 batch_row = args.params.first_row + group_y();
    u32 mask = mask_of(args, batch_row);
    Slot slot = open_slot(args, batch_row);
    Row row = open_columns(args, group_y(), 0, args.params.columns);
    SlotHeader header;

    DEVICE explicit Request(const Arguments& args) : args(args) {
        row.overlay = open_overlay(args, mask, row.scratch);
        UNROLL(quad, SLOT_HEADER_QUADS) header.quads[quad] = load_quad(slot.words + 4 * quad);
    }

    // Around a long search, opening it again is cheaper than holding it in registers.
    DEVICE Request reopened() const { return Request(reread(args)); }

    DEVICE bool asks_for(u32 flags) const { return (header[SLOT_FLAGS] & flags) != 0; }
    DEVICE bool is_greedy() const { return asks_for(FLAG_GREEDY); }
    DEVICE bool has_min_p() const { return header[SLOT_MIN_P_DISTANCE] != 0xFFFFFFFF; }
    DEVICE Scale scale() const { return {header[SLOT_SCALE_MANTISSA], header[SLOT_SCALE_SHIFT]}; }
    DEVICE Scale filter_scale() const {
        return {header[SLOT_FILTER_MANTISSA], header[SLOT_FILTER_SHIFT]};
    }
    DEVICE u32 bias_count() const { return args.constants.adjusted ? header[SLOT_BIAS_COUNT] : 0; }

    // With the draft's earlier tokens.
    DEVICE u32 history_length() const { return header[SLOT_LENGTH] + slot.drafted; }
    DEVICE bool is_too_short() const { return history_length() < header[SLOT_MIN_LENGTH]; }

    // From 1 to the row's length, or 0 for an empty row.
    DEVICE u32 top_k() const { return lesser(is_greedy() ? 1 : header[SLOT_TOP_K], row.length); }

    // Whether top-k, top-p or min-p may drop a token.
    DEVICE bool is_filtered() const {
        return !is_greedy() & ((top_k() < row.length) | asks_for(FLAG_FILTERS_BY_PROBABILITY));
    }

    DEVICE Noise noise() const {
        u32 position = header[SLOT_POSITION] + slot.drafted;
        return {header[SLOT_SEED_LOW], header[SLOT_SEED_HIGH], header[SLOT_STREAM], position};
    }

    static DEVICE bool is_scale(Scale scale) {
        return (scale.mantissa >= 0x80000000)
            & (scale.shift - MIN_SCALE_SHIFT <= MAX_SCALE_SHIFT - MIN_SCALE_SHIFT);
    }

    DEVICE bool has_valid_settings() const {
        bool valid = ((header[SLOT_FLAGS] & ~ALL_FLAGS) == SLOT_TAG) & is_scale(scale())
            & is_scale(filter_scale()) & (header[SLOT_TOP_K] != 0)
            & (header[SLOT_STOPPED] <= row.length)
            & (header[SLOT_STOP_COUNT] <= args.params.stop_capacity);
        if (args.constants.adjusted) {
            valid &= (bias_count() <= args.params.bias_capacity)
                & is_positive_and_finite(header[SLOT_REPETITION])
                & is_finite(header[SLOT_FREQUENCY]) & is_finite(header[SLOT_PRESENCE]);
        }
        if (args.constants.log_probs) {
            valid &= is_positive_and_finite(header[SLOT_TEMPERATURE])
                & (header[SLOT_BEST_COUNT] <= SMALL_K);
        }
        return valid;
    }

    DEVICE bool has_every_stage() const {
        const Constants& constants = args.constants;
        u32 missing =
            (constants.adjusted ? 0 : FLAG_ADJUSTS) | (constants.log_probs ? 0 : FLAG_LOG_PROBS);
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
        return history_length() > header[SLOT_FULL_LENGTH] ? STATUS_HISTORY_FULL : 0;
    }

    // For the launches that draw: the status of a row that draws nothing, or 0.
    DEVICE u32 refusal() const {
        if (u32 status = early_refusal()) return status;
        return !args.constants.has_filters && is_filtered() ? STATUS_BROKEN_PROMISE : 0;
    }

    DEVICE Route route() const {
        const Constants& constants = args.constants;
        // One workgroup is slow to weigh a long row, so the survey does it.
        bool is_surveyed =
            constants.has_cutoff & constants.long_rows & is_filtered() & asks_for(FLAG_WHOLE_ROW);
        if (refusal() != 0) return Route::REFUSED;
        if (constants.has_filters & (top_k() <= SMALL_K) & !is_surveyed) return Route::SHORTLIST;
        return is_filtered() ? Route::PREFIX : Route::RACE;
    }
};
