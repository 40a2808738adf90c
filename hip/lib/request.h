// A sampled row, with its request read from its slot and checked.
//
// Every launch derives the same request and route from the same words. A list's count is checked
// against its capacity, and top-k is clamped to the row, so garbage in a slot stays in bounds.
#pragma once

#include "float.h"
#include "noise.h"
#include "row.h"
#include "score.h"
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
    const Arguments& given;
    u32 batch_row = given.params.first_row + group_y();
    u32 mask = mask_of(given, batch_row);
    Slot slot = open_slot(given, batch_row);
    Row row = open_columns(given, group_y(), 0, given.params.columns);
    Quad header[SLOT_HEADER_QUADS];

    DEVICE explicit Request(const Arguments& given) : given(given) {
        row.overlay = open_overlay(given, mask, row.scratch);
        UNROLL(quad, SLOT_HEADER_QUADS) header[quad] = load_quad(slot.words + 4 * quad);
    }

    // Around a long search, opening it again is cheaper than holding it in registers.
    DEVICE Request reopened() const { return Request(reread(given)); }

    DEVICE u32 word(u32 place) const { return header[place / 4].word[place % 4]; }
    DEVICE bool asks_for(u32 flags) const { return (word(SLOT_FLAGS) & flags) != 0; }
    DEVICE bool is_greedy() const { return asks_for(FLAG_GREEDY); }
    DEVICE bool has_min_p() const { return word(SLOT_MIN_P_REACH) != 0xFFFFFFFF; }
    DEVICE Scale scale() const { return {word(SLOT_SCALE_MANTISSA), word(SLOT_SCALE_SHIFT)}; }
    DEVICE Scale filter_scale() const {
        return {word(SLOT_FILTER_MANTISSA), word(SLOT_FILTER_SHIFT)};
    }
    DEVICE u32 bias_count() const { return given.constants.patched ? word(SLOT_BIAS_COUNT) : 0; }

    // With the draft's earlier tokens.
    DEVICE u32 history_length() const { return word(SLOT_LENGTH) + slot.drafted; }
    DEVICE bool is_too_short() const { return history_length() < word(SLOT_MIN_LENGTH); }

    // From 1 to the row's length, or 0 for an empty row.
    DEVICE u32 top_k() const { return lesser(is_greedy() ? 1 : word(SLOT_TOP_K), row.length); }

    // Whether top-k, top-p or min-p may drop a token.
    DEVICE bool is_filtered() const {
        return !is_greedy() & ((top_k() < row.length) | asks_for(FLAG_TOP_P) | has_min_p());
    }

    DEVICE Noise noise() const {
        u32 position = word(SLOT_POSITION) + slot.drafted;
        return {word(SLOT_SEED_LOW), word(SLOT_SEED_HIGH), word(SLOT_STREAM), position};
    }

    static DEVICE bool is_scale(Scale scale) {
        return (scale.mantissa >= 0x80000000)
            & (scale.shift - MIN_SCALE_SHIFT <= MAX_SCALE_SHIFT - MIN_SCALE_SHIFT);
    }

    DEVICE bool has_valid_settings() const {
        bool valid = ((word(SLOT_FLAGS) & ~ALL_FLAGS) == SLOT_TAG) & is_scale(scale())
            & is_scale(filter_scale()) & (word(SLOT_TOP_K) != 0)
            & (word(SLOT_STOPPED) <= row.length)
            & (word(SLOT_STOP_COUNT) <= given.params.stop_capacity);
        if (given.constants.patched) {
            valid &= (bias_count() <= given.params.bias_capacity)
                & is_positive_and_finite(word(SLOT_REPETITION)) & is_finite(word(SLOT_FREQUENCY))
                & is_finite(word(SLOT_PRESENCE));
        }
        if (given.constants.reports) {
            valid &= is_positive_and_finite(word(SLOT_TEMPERATURE))
                & (word(SLOT_BEST_COUNT) <= SHORTLIST_MAX_K);
        }
        return valid;
    }

    DEVICE bool has_every_stage() const {
        const Constants& stages = given.constants;
        u32 missing = (stages.patched ? 0 : FLAG_ADJUSTS) | (stages.reports ? 0 : FLAG_REPORTS);
        return (top_k() <= given.params.promised_top_k) & !asks_for(missing)
            & (!stages.reports | (word(SLOT_BEST_COUNT) <= given.params.most_best));
    }

    // The status of a row that nothing can be done for, or 0.
    DEVICE u32 early_refusal() const {
        bool has_bad_mask = (mask != NONE) & (mask >= given.params.mask_count);
        if (slot.is_padding()) return STATUS_SKIPPED;
        if (slot.is_missing() | has_bad_mask | (slot.drafted > MAX_DRAFT)) return STATUS_BAD_MAP;
        if (!has_valid_settings()) return STATUS_BAD_SETTINGS;
        if (word(SLOT_STOPPED) != 0) return STATUS_STOPPED | STATUS_SKIPPED;
        if (history_length() >= word(SLOT_MAX_LENGTH)) return STATUS_MAX_TOKENS | STATUS_SKIPPED;
        if (!has_every_stage()) return STATUS_BROKEN_PROMISE;
        return history_length() > word(SLOT_FULL_LENGTH) ? STATUS_HISTORY_FULL : 0;
    }

    // For the launches that draw: the status of a row that draws nothing, or 0.
    DEVICE u32 refusal() const {
        if (u32 status = early_refusal()) return status;
        return !given.constants.has_shortlist && is_filtered() ? STATUS_BROKEN_PROMISE : 0;
    }

    DEVICE Route route() const {
        const Constants& stages = given.constants;
        // One workgroup is slow to weigh a long row, so the survey does it.
        bool is_surveyed =
            stages.has_prefix & stages.long_rows & is_filtered() & asks_for(FLAG_WHOLE_ROW);
        if (refusal() != 0) return Route::REFUSED;
        if (stages.has_shortlist & (top_k() <= SHORTLIST_MAX_K) & !is_surveyed)
            return Route::SHORTLIST;
        return is_filtered() ? Route::PREFIX : Route::RACE;
    }
};
