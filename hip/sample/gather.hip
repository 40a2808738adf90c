// Makes a row's slot from an engine's arrays. A thread for each array puts its number in the row's
// record. After the last launch's, one thread derives the header as `src/kernel/slot.rs` does, the
// workgroups stride over the history that is needed, and the first sorts the other lists and checks
// the extras.
//
// A history's length is clamped to its width, and the other bounds are those of `sample/arrays`. No
// workgroup reads what another writes in one launch.

#include "../lib/sample/arrays.h"
#include "../lib/softmax/mass.h"
#include "../lib/softmax/score.h"

namespace gather {

// What the threads find in the extras.
constexpr u32 IS_INVALID = 1, IS_RANGED = 2, ENDS_IN_STOP = 4;

DEVICE u32 saturating_add(u32 a, u32 b) { return a + lesser(b, ~a); }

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

    DEVICE u32 prompt_end(const Arrays& arrays, u32 length) const {
        return arrays.is_on(HAS_PROMPT_LENGTH) ? words[SETTING_PROMPT_LENGTH] : length;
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

// Of the sequences that end at this thread's entries. The host gave the lists' lengths.
DEVICE bool ends_in_stop_sequence(
    const Arrays& arrays, const Record& record, u32 length, const u32* slot) {
    const Params& params = arrays.args.params;
    const u32* counts = slot + 4 * SLOT_HEADER_QUADS + EXTRA_LISTS;
    const u32* words = slot + 4 * SLOT_LIST_QUADS + params.stop_capacity + 2 * params.bias_capacity;
    UNROLL(list, LIST_STOP_SEQUENCES) words += counts[list];
    u32 prompt = record.prompt_end(arrays, length), count = counts[LIST_STOP_SEQUENCES];
    if (length <= saturating_add(prompt, record[SETTING_MIN_TOKENS])) return false;
    Numbers history = arrays.of(SETTING_HISTORY);
    KEEP_ROLLED
    for (u32 end = thread_index() + 1; end <= count; end += STREAM_THREADS) {
        if (end < count && words[end] != NONE) continue;
        u32 entry = end, place = length;
        auto goes_on = [&] { return entry != 0 && words[entry - 1] != NONE; };
        KEEP_ROLLED
        while (goes_on() && place > prompt && words[entry - 1] == history.token(place - 1))
            entry--, place--;
        if (entry != end && !goes_on()) return true;
    }
    return false;
}

// As `src/ops/extras.rs` does, for the extra of this thread's number.
DEVICE u32 check_extra(const u32* extras, const Record& record) {
    u32 place = lesser(thread_index(), EXTRA_MIROSTAT), word = extras[place];
    bool is_negative = word > FLOAT_SIGN;
    u32 faults = EXTRAS_FINITE * !is_finite(word) | EXTRAS_NOT_NEGATIVE * is_negative
        | EXTRAS_NOT_ZERO * is_zero(word) | EXTRAS_UP_TO_ONE * (i32(word) > i32(FLOAT_ONE))
        | u32((word & ~FLOAT_SIGN) == FLOAT_INFINITY) << EXTRA_STATE
        | (1 << EXTRA_DRY_ALLOWED_LENGTH | 1 << EXTRA_NO_REPEAT_NGRAM) * (word > LONGEST_MATCH)
        | u32(word > (extras[EXTRA_ADAPTIVE_TARGET] > FLOAT_SIGN ? 2 : 0)) << EXTRA_MIROSTAT;
    bool has_xtc = (extras[EXTRA_XTC_THRESHOLD] & ~FLOAT_SIGN) <= bits_of(0.5f);
    bool filters = (record[SETTING_TOP_P] != FLOAT_ONE) | !is_zero(record[SETTING_MIN_P]);
    u32 above_zero = RANGED_ABOVE_ZERO & ~(u32(!has_xtc) << EXTRA_XTC_PROBABILITY);
    u32 ranges = above_zero * (!is_negative & !is_zero(word))
        | u32(word != FLOAT_ONE) << EXTRA_TYPICAL_P | u32(!is_negative) << EXTRA_ADAPTIVE_TARGET
        | u32((word > 1) & filters) << EXTRA_MIN_KEEP;
    return (faults >> place & 1) * IS_INVALID + (ranges >> place & 1) * IS_RANGED;
}

DEVICE void store_header(
    const Arrays& arrays, const Record& record, u32 length, u32 found, u32* slot) {
    const Params& params = arrays.args.params;
    bool is_greedy = is_zero(record[SETTING_TEMPERATURE]),
         has_top_p = record[SETTING_TOP_P] != FLOAT_ONE;
    u32 temperature = is_greedy ? FLOAT_ONE : record[SETTING_TEMPERATURE];
    u32 prompt = record[SETTING_PROMPT_LENGTH], window = record.penalty_window();
    u32 first_generated = record.prompt_end(arrays, length);
    bool has_rules = arrays.is_on(FLAG_RULES);
    bool has_minimum = record[SETTING_MIN_TOKENS] != 0 && (params.stop_capacity != 0 || has_rules);
    bool may_have_stopped = length > first_generated && params.stop_capacity != 0;

    u32 header[4 * SLOT_HEADER_QUADS] = {};
    header[SLOT_POSITION] = arrays.is_on(HAS_POSITION) ? record[SETTING_POSITION] : length;
    header[SLOT_LENGTH] = length;
    header[SLOT_STOPPED] = may_have_stopped ? stopped_at(arrays, length) : 0;
    if (found & ENDS_IN_STOP)
        header[SLOT_STOPPED] = arrays.of(SETTING_HISTORY).token(length - 1) + 1;
    header[SLOT_MAX_LENGTH] = saturating_add(first_generated, record[SETTING_MAX_TOKENS]);
    header[SLOT_TOP_K] = record[SETTING_TOP_K] == 0 ? NONE : record[SETTING_TOP_K];
    header[SLOT_TOP_P] = has_top_p ? top_p_fraction(record[SETTING_TOP_P]) : 0;
    header[SLOT_MIN_P_DISTANCE] = min_p_distance(record[SETTING_MIN_P]);
    Scale scale = Scale::of(temperature);
    header[SLOT_SCALE_MANTISSA] = scale.mantissa;
    header[SLOT_SCALE_SHIFT] = scale.shift;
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

    u32 unused = (has_top_p ? 0 : FLAG_WHOLE_ROW) | (found & IS_RANGED ? 0 : FLAG_RANGED);
    u32 flags = (params.switches & ALL_FLAGS & ~unused) | FLAG_GREEDY * is_greedy
        | FLAG_TOP_P * has_top_p
        | FLAG_ADJUSTS * (window != 0 || params.bias_capacity != 0 || has_minimum || has_rules)
        | FLAG_FILTERS_BY_PROBABILITY * (has_top_p || !is_zero(record[SETTING_MIN_P]));
    bool is_valid =
        record.is_valid(params.ring_capacity) && !arrays.is_missing() && !(found & IS_INVALID);
    header[SLOT_FLAGS] = is_valid ? SLOT_TAG | flags : 0;
    UNROLL(quad, SLOT_HEADER_QUADS) {
        const u32* own = header + 4 * quad;
        store_quad(slot + 4 * quad, {{own[0], own[1], own[2], own[3]}});
    }
}

}  // namespace gather

DEVICE void sample_gather(const Arguments& args) {
    static LDS gather::Record record;
    static LDS u32 findings;
    const Params& params = args.params;
    gather::Arrays arrays = {args};
    bool is_last = arrays.is_on(IS_LAST_LAUNCH);
    if (group_x() != 0 && !is_last) return;
    u32 thread = thread_index();
    u32* slot = args.slots + arrays.row * params.slot_words;
    u32* stored = slot + params.slot_words - RECORD_WORDS;
    if (thread < RECORD_WORDS) {
        bool is_first = arrays.is_on(IS_FIRST_LAUNCH);
        u32 added = thread == SETTING_STREAM && arrays.is_on(STREAM_PER_ROW) ? arrays.row : 0;
        record.words[thread] = is_first ? arrays.shared_word(thread) + added : stored[thread];
        findings = 0;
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
    u32 needed = arrays.is_on(FLAG_RULES) ? length : lesser(length, record.penalty_window());
    u32 first = length - needed + group_x() * STREAM_THREADS;
    for (u32 place = first + thread; place < length;
        place += args.constants.stripes * STREAM_THREADS) {
        slot[params.ring_offset + place] = history.token(place);
    }
    if (group_x() != 0) return;
    u32* lists = slot + 4 * SLOT_LIST_QUADS;
    gather::sort_list(arrays.of(SETTING_STOP_TOKENS), {}, params.stop_capacity, lists);
    gather::sort_list(
        arrays.of(SETTING_BIAS_TOKENS), arrays.of(SETTING_BIAS_AMOUNTS), params.bias_capacity,
        lists + params.stop_capacity);
    if (arrays.is_on(FLAG_TRANSFORMS | FLAG_RULES | FLAG_RANGED)) {
        bool stops = gather::ends_in_stop_sequence(arrays, record, length, slot);
        lds_or(
            &findings,
            gather::check_extra(slot + 4 * SLOT_HEADER_QUADS, record)
                | gather::ENDS_IN_STOP * stops);
        barrier();
    }
    if (thread == 0) gather::store_header(arrays, record, length, findings, slot);
}
