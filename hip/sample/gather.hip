// Makes a row's slot from an engine's arrays. A thread for each array puts its number in the row's
// record. After the last launch's, one thread derives the header as `src/kernel/slot.rs` does, the
// workgroups stride over the history that the penalties see, and the first sorts the other lists.
//
// A map's entry is clamped to the mapped rows, and a history's length to its width. A sorted
// entry's place counts others of its list. No workgroup reads what another writes in one launch.

#include "../lib/base/fixed.h"
#include "../lib/base/float.h"

namespace gather {

constexpr u32 ARRAYS = 6;

DEVICE u32 narrowed(u64 number) { return u32(lesser(number, u64(NONE))); }
DEVICE bool is_zero(u32 value) { return (value & ~FLOAT_SIGN) == 0; }
DEVICE u32 saturating_add(u32 a, u32 b) { return a + lesser(b, ~a); }

// A row's numbers in one array.
struct Numbers {
    const u32* first;
    bool is_wide;

    DEVICE u64 operator[](u32 column) const {
        const u32* words = in_global(first) + (column << is_wide);
        return is_wide ? u64(words[1]) << 32 | words[0] : u64(i32(words[0]));
    }

    // A negative or huge one is NONE.
    DEVICE u32 token(u32 column) const { return narrowed((*this)[column]); }
};

struct Arrays {
    const Arguments& args;
    u32 row = args.params.first_row + group_y();
    u32 entry = args.index_map ? Numbers{args.index_map, is_on(MAP_IS_WIDE)}.token(row) : 0;

    DEVICE bool is_on(u32 flag) const { return args.params.switches & flag; }
    DEVICE bool is_missing() const { return args.index_map && entry >= args.params.mapped_rows; }

    DEVICE u32 description(u32 input) const {
        return u8((u64(args.params.last_arrays) << 32 | args.params.first_arrays) >> 8 * input);
    }

    DEVICE u32 setting(u32 input) const { return description(input) % ARRAY_IS_WIDE; }

    DEVICE Numbers of(u32 wanted) const {
        const Params& params = args.params;
        const u32* starts[] = {
            args.array_0, args.array_1, args.array_2, args.array_3, args.array_4, args.array_5};
        u32 strides[] = {params.stride_0, params.stride_1, params.stride_2, params.stride_3,
            params.stride_4, params.stride_5};
        Numbers found = {};
        UNROLL(input, ARRAYS) {
            if (setting(input) != wanted) continue;
            u32 own = description(input) & ARRAY_IS_MAPPED ? (is_missing() ? 0 : entry) : row;
            found = {
                starts[input] + own * strides[input], (description(input) & ARRAY_IS_WIDE) != 0};
        }
        return found;
    }

    DEVICE u32 shared_word(u32 place) const {
        const Params& params = args.params;
        u32 words[] = {params.shared_0, params.shared_1, params.shared_2, params.shared_3,
            params.shared_4, params.shared_5, params.shared_6, params.shared_7, params.shared_8,
            params.shared_9, params.shared_10, params.shared_11, params.shared_12, params.shared_13,
            params.shared_14, params.shared_15};
        u32 word = place == SETTING_STREAM && is_on(STREAM_PER_ROW) ? row : 0;
        UNROLL(i, RECORD_WORDS) word += i == place ? words[i] : 0;
        return word;
    }
};

struct Record {
    u32 words[RECORD_WORDS];

    DEVICE u32 operator[](u32 setting) const { return words[setting]; }

    DEVICE void note(u32 setting, u64 number) {
        bool is_count = setting >= SETTING_TOP_K && setting < SETTING_STREAM;
        bool is_raised = setting >= SETTING_MIN_TOKENS && number >> 63 != 0;
        words[setting] = !is_count ? u32(number) : is_raised ? 0 : narrowed(number);
        if (setting == SETTING_SEED) words[setting + 1] = u32(number >> 32);
    }

    DEVICE u32 penalty_window() const {
        bool is_off = words[SETTING_REPETITION_PENALTY] == FLOAT_ONE
            && is_zero(words[SETTING_FREQUENCY_PENALTY] | words[SETTING_PRESENCE_PENALTY]);
        return is_off ? 0 : words[SETTING_PENALTY_WINDOW];
    }

    DEVICE bool is_valid(u32 width) const {
        auto reaches = [&](u32 setting, u32 most) {
            return (words[setting] <= most) | is_zero(words[setting]);
        };
        return reaches(SETTING_TEMPERATURE, FLOAT_INFINITY - 1) & reaches(SETTING_TOP_P, FLOAT_ONE)
            & reaches(SETTING_MIN_P, FLOAT_ONE)
            & is_positive_and_finite(words[SETTING_REPETITION_PENALTY])
            & is_finite(words[SETTING_FREQUENCY_PENALTY])
            & is_finite(words[SETTING_PRESENCE_PENALTY])
            & (words[SETTING_MIN_TOKENS] <= words[SETTING_MAX_TOKENS])
            & (words[SETTING_HISTORY_LENGTH] <= width);
    }
};

// The mantissa and shift of `Scale::new`.
DEVICE void store_scale(u32* scale, u32 temperature) {
    Unpacked divisor(temperature);
    u64 quotient = 0xB8AA3B295C17F0BB / greater(divisor.mantissa, 1u);
    u32 dropped = 32 - leading_zeros(u32(quotient >> 32));
    scale[0] = u32(quotient >> dropped);
    scale[1] = 41 + divisor.exponent - dropped;
}

DEVICE u32 top_p_fraction(u32 below_one) {
    Unpacked share(below_one);
    u32 up = lesser(greater(share.exponent - 118, 0), 8);
    u32 down = lesser(greater(118 - share.exponent, 0), 24);
    return ((share.mantissa << up) + (1u << down) - 1) >> down;
}

DEVICE u32 min_p_distance(u32 min_p) {
    if (is_zero(min_p)) return NONE;
    Unpacked share(min_p);
    u32 distance = negative_log2(share.mantissa) + (u32(127 - share.exponent) << 24);
    return greater(distance, 9u << 24) - (9u << 24);
}

// The stop token that the history ends in, plus one, or 0.
DEVICE u32 stopped_at(const Arrays& arrays, u32 length) {
    u32 last = arrays.of(SETTING_HISTORY).token(length - 1), found = 0;
    Numbers stops = arrays.of(SETTING_STOP_TOKENS);
    KEEP_ROLLED
    for (u32 entry = 0; entry < arrays.args.params.stop_capacity; entry++) {
        if (stops.token(entry) == last) found = last + 1;
    }
    return found;
}

DEVICE void store_header(const Arrays& arrays, const Record& record, u32 length, u32* slot) {
    const Params& params = arrays.args.params;
    bool is_greedy = is_zero(record[SETTING_TEMPERATURE]),
         has_top_p = record[SETTING_TOP_P] != FLOAT_ONE;
    u32 temperature = is_greedy ? FLOAT_ONE : record[SETTING_TEMPERATURE];
    u32 prompt = record[SETTING_PROMPT_LENGTH], window = record.penalty_window();
    u32 first_generated = arrays.is_on(HAS_PROMPT_LENGTH) ? prompt : length;
    bool has_minimum = record[SETTING_MIN_TOKENS] != 0 && params.stop_capacity != 0;
    bool may_have_stopped = length > first_generated && params.stop_capacity != 0;

    u32 header[4 * SLOT_HEADER_QUADS] = {};
    header[SLOT_POSITION] = arrays.is_on(HAS_POSITION) ? record[SETTING_POSITION] : length;
    header[SLOT_LENGTH] = length;
    header[SLOT_STOPPED] = may_have_stopped ? stopped_at(arrays, length) : 0;
    header[SLOT_MAX_LENGTH] = saturating_add(first_generated, record[SETTING_MAX_TOKENS]);
    header[SLOT_TOP_K] = record[SETTING_TOP_K] == 0 ? NONE : record[SETTING_TOP_K];
    header[SLOT_TOP_P] = has_top_p ? top_p_fraction(record[SETTING_TOP_P]) : 0;
    header[SLOT_MIN_P_DISTANCE] = min_p_distance(record[SETTING_MIN_P]);
    store_scale(header + SLOT_SCALE_MANTISSA, temperature);
    bool is_last = arrays.is_on(TEMPERATURE_IS_LAST);
    header[SLOT_FILTER_MANTISSA] = is_last ? UNIT_SCALE_MANTISSA : header[SLOT_SCALE_MANTISSA];
    header[SLOT_FILTER_SHIFT] = is_last ? UNIT_SCALE_SHIFT : header[SLOT_SCALE_SHIFT];
    header[SLOT_SEED_LOW] = record[SETTING_SEED];
    header[SLOT_SEED_HIGH] = record[SETTING_SEED + 1];
    header[SLOT_STREAM] = record[SETTING_STREAM];
    header[SLOT_STOP_COUNT] = params.stop_capacity;
    header[SLOT_REPETITION] = record[SETTING_REPETITION_PENALTY];
    header[SLOT_FREQUENCY] = record[SETTING_FREQUENCY_PENALTY];
    header[SLOT_PRESENCE] = record[SETTING_PRESENCE_PENALTY];
    header[SLOT_BIAS_COUNT] = params.bias_capacity;
    header[SLOT_WINDOW] = window;
    header[SLOT_PROMPT_LENGTH] = prompt;
    header[SLOT_TEMPERATURE] = temperature;
    header[SLOT_BEST_COUNT] = params.switches % TEMPERATURE_IS_LAST >> BEST_COUNT_SHIFT;
    if (has_minimum) {
        header[SLOT_MIN_LENGTH] = saturating_add(first_generated, record[SETTING_MIN_TOKENS]);
    }
    header[SLOT_FIRST_PENALISED] = header[SLOT_REPETITION] == FLOAT_ONE ? prompt : 0;
    header[SLOT_FIRST_GENERATED] = first_generated;

    u32 flags = (params.switches & ALL_FLAGS & ~(has_top_p ? 0 : FLAG_WHOLE_ROW))
        | FLAG_GREEDY * is_greedy | FLAG_TOP_P * has_top_p
        | FLAG_ADJUSTS * (window != 0 || params.bias_capacity != 0 || has_minimum)
        | FLAG_FILTERS_BY_PROBABILITY * (has_top_p || !is_zero(record[SETTING_MIN_P]));
    bool is_valid = record.is_valid(params.ring_capacity) && !arrays.is_missing();
    header[SLOT_FLAGS] = is_valid ? SLOT_TAG | flags : 0;
    UNROLL(quad, SLOT_HEADER_QUADS) {
        const u32* own = header + 4 * quad;
        store_quad(slot + 4 * quad, {{own[0], own[1], own[2], own[3]}});
    }
}

// Each entry's place is the count of those before it: by token, then a ban first. Stop tokens have
// no amounts, and padding has one of 0.
DEVICE void sort_list(Numbers tokens, Numbers amounts, u32 count, u32* to) {
    bool is_bias = amounts.first != nullptr;
    auto amount = [&](u32 entry) {
        return is_bias && tokens.token(entry) != NONE ? in_global(amounts.first)[entry] : 0;
    };
    auto key = [&](u32 entry) {
        return u64(tokens.token(entry)) << 32 | u32(amount(entry) != FLOAT_MINUS_INFINITY) << 31
            | entry;
    };
    KEEP_ROLLED
    for (u32 entry = thread_index(); entry < count; entry += STREAM_THREADS) {
        u64 own = key(entry);
        u32 place = 0;
        KEEP_ROLLED
        for (u32 other = 0; other < count; other++) place += key(other) < own;
        u32* word = to + (lesser(place, count - 1) << is_bias);
        word[0] = u32(own >> 32);
        if (is_bias) word[1] = amount(entry);
    }
}

}  // namespace gather

DEVICE void sample_gather(const Arguments& args) {
    static LDS gather::Record record;
    const Params& params = args.params;
    gather::Arrays arrays = {args};
    bool is_last = arrays.is_on(IS_LAST_LAUNCH);
    if (group_x() != 0 && !is_last) return;
    u32 thread = thread_index();
    u32* slot = args.slots + arrays.row * params.slot_words;
    u32* stored = slot + params.slot_words - RECORD_WORDS;
    if (thread < RECORD_WORDS) {
        bool is_first = arrays.is_on(IS_FIRST_LAUNCH);
        record.words[thread] = is_first ? arrays.shared_word(thread) : stored[thread];
    }
    barrier();
    if (thread < gather::ARRAYS && arrays.setting(thread) <= SETTING_SEED) {
        record.note(arrays.setting(thread), arrays.of(arrays.setting(thread))[0]);
    }
    barrier();
    if (!is_last) {
        if (thread < RECORD_WORDS) stored[thread] = record[thread];
        return;
    }

    u32 length = lesser(record[SETTING_HISTORY_LENGTH], params.ring_capacity);
    gather::Numbers history = arrays.of(SETTING_HISTORY);
    u32 first = length - lesser(length, record.penalty_window()) + group_x() * STREAM_THREADS;
    for (u32 place = first + thread; place < length;
        place += args.constants.stripes * STREAM_THREADS) {
        slot[params.ring_offset + place] = history.token(place);
    }
    if (group_x() != 0) return;
    u32* lists = slot + 4 * SLOT_HEADER_QUADS;
    gather::sort_list(arrays.of(SETTING_STOP_TOKENS), {}, params.stop_capacity, lists);
    gather::sort_list(
        arrays.of(SETTING_BIAS_TOKENS), arrays.of(SETTING_BIAS_AMOUNTS), params.bias_capacity,
        lists + params.stop_capacity);
    if (thread == 0) gather::store_header(arrays, record, length, slot);
}
