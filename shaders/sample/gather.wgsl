// Makes a row's slot from an engine's arrays. A thread for each array puts its number in the row's
// record. After the last launch's, one thread derives the header as `src/kernel/slot.rs` does, the
// workgroups stride over the history that is needed, and the first sorts the other lists and checks
// the extras.
//
// A history's length is clamped to its width, and the other bounds are those of `sample/arrays`. No
// workgroup reads what another writes in the same launch.

#import softmax/mass
#import softmax/score
#import sample/arrays

// What the threads find in the extras.
const IS_INVALID = 1u;
const IS_RANGED = 2u;
const ENDS_IN_STOP = 4u;

var<workgroup> record: array<u32, RECORD_WORDS>;
var<workgroup> findings: atomic<u32>;

fn note_setting(setting: u32, number: Wide) {
    var word = number.x;
    if (setting >= SETTING_TOP_K && setting < SETTING_STREAM) {
        word = select(narrowed(number), 0u, setting >= SETTING_MIN_TOKENS && i32(number.y) < 0);
    }
    record[setting] = word;
    if (setting == SETTING_SEED) {
        record[setting + 1u] = number.y;
    }
}

fn saturating_add(a: u32, b: u32) -> u32 {
    return a + min(b, ~a);
}

fn penalty_window() -> u32 {
    let is_off = record[SETTING_REPETITION_PENALTY] == FLOAT_ONE
        && is_zero(record[SETTING_FREQUENCY_PENALTY] | record[SETTING_PRESENCE_PENALTY]);
    return select(record[SETTING_PENALTY_WINDOW], 0u, is_off);
}

fn is_valid_record() -> bool {
    let ranged = vec3(record[SETTING_TEMPERATURE], record[SETTING_TOP_P], record[SETTING_MIN_P]);
    let is_in_range = ranged <= vec3(FLOAT_INFINITY - 1u, FLOAT_ONE, FLOAT_ONE);
    return all(is_in_range | (ranged == vec3(FLOAT_SIGN)))
        && is_positive_and_finite(record[SETTING_REPETITION_PENALTY])
        && is_finite(record[SETTING_FREQUENCY_PENALTY])
        && is_finite(record[SETTING_PRESENCE_PENALTY])
        && record[SETTING_MIN_TOKENS] <= record[SETTING_MAX_TOKENS]
        && record[SETTING_HISTORY_LENGTH] <= params.ring_capacity;
}

// The stop token that the history ends in, plus one, or 0.
fn stopped_at(rows: vec2<u32>, length: u32) -> u32 {
    let last = token_at(open_list(SETTING_HISTORY, rows), length - 1u);
    let stops = open_list(SETTING_STOP_TOKENS, rows);
    var found = 0u;
    for (var entry = 0u; entry < params.stop_capacity; entry++) {
        found = select(found, last + 1u, token_at(stops, entry) == last);
    }
    return found;
}

fn prompt_end(length: u32) -> u32 {
    return select(length, record[SETTING_PROMPT_LENGTH], is_on(HAS_PROMPT_LENGTH));
}

fn min_length(length: u32) -> u32 {
    return saturating_add(prompt_end(length), record[SETTING_MIN_TOKENS]);
}

fn stored_extra(slot: u32, place: u32) -> u32 {
    return slots[slot + 4u * SLOT_HEADER_QUADS + place];
}

// Of the sequences that end at this thread's entries. The host gave the lists' lengths.
fn ends_in_stop_sequence(slot: u32, history: Numbers, length: u32, thread: u32) -> bool {
    var first = slot + 4u * SLOT_LIST_QUADS + params.stop_capacity + 2u * params.bias_capacity;
    for (var list = 0u; list < LIST_STOP_SEQUENCES; list++) {
        first += stored_extra(slot, EXTRA_LISTS + list);
    }
    let count = select(0u, stored_extra(slot, EXTRA_LISTS + LIST_STOP_SEQUENCES),
        length > min_length(length));
    for (var end = thread + 1u; end <= count; end += THREADS) {
        if (end < count && slots[first + end] != NONE) {
            continue;
        }
        var matched = 0u;
        while (matched < min(end, length - prompt_end(length))) {
            let token = slots[first + end - matched - 1u];
            if (token == NONE || token != token_at(history, length - matched - 1u)) {
                break;
            }
            matched++;
        }
        if (matched != 0u && (matched == end || slots[first + end - matched - 1u] == NONE)) {
            return true;
        }
    }
    return false;
}

// As `src/ops/extras.rs` does, for the extra of this thread's number.
fn check_extra(slot: u32, thread: u32) -> u32 {
    let place = min(thread, EXTRA_MIROSTAT);
    let word = stored_extra(slot, place);
    let is_negative = word > FLOAT_SIGN;
    let faults = select(EXTRAS_FINITE, 0u, is_finite(word))
        | select(0u, EXTRAS_NOT_NEGATIVE, is_negative)
        | select(0u, EXTRAS_NOT_ZERO, is_zero(word))
        | select(0u, EXTRAS_UP_TO_ONE, bitcast<i32>(word) > i32(FLOAT_ONE))
        | (u32((word & ~FLOAT_SIGN) == FLOAT_INFINITY) << EXTRA_STATE)
        | select(0u, (1u << EXTRA_DRY_ALLOWED_LENGTH) | (1u << EXTRA_NO_REPEAT_NGRAM),
            word > LONGEST_MATCH)
        | (u32(word > select(0u, 2u,
            stored_extra(slot, EXTRA_ADAPTIVE_TARGET) > FLOAT_SIGN)) << EXTRA_MIROSTAT);
    let has_xtc = (stored_extra(slot, EXTRA_XTC_THRESHOLD) & ~FLOAT_SIGN) <= bitcast<u32>(0.5f);
    let filters = (record[SETTING_TOP_P] != FLOAT_ONE) | !is_zero(record[SETTING_MIN_P]);
    let above_zero = RANGED_ABOVE_ZERO & ~(u32(!has_xtc) << EXTRA_XTC_PROBABILITY);
    let ranges = select(0u, above_zero, !is_negative & !is_zero(word))
        | (u32(word != FLOAT_ONE) << EXTRA_TYPICAL_P)
        | (u32(!is_negative) << EXTRA_ADAPTIVE_TARGET)
        | (u32((word > 1u) & filters) << EXTRA_MIN_KEEP);
    return ((faults >> place) & 1u) * IS_INVALID + ((ranges >> place) & 1u) * IS_RANGED;
}

fn derive_header(rows: vec2<u32>, length: u32, found: u32) -> SlotHeader {
    let is_greedy = is_zero(record[SETTING_TEMPERATURE]);
    let temperature = select(record[SETTING_TEMPERATURE], FLOAT_ONE, is_greedy);
    let scale = scale_of(temperature);
    let is_last = is_on(TEMPERATURE_IS_LAST);
    let has_top_p = record[SETTING_TOP_P] != FLOAT_ONE;
    let prompt = record[SETTING_PROMPT_LENGTH];
    let first_generated = prompt_end(length);
    let has_minimum =
        record[SETTING_MIN_TOKENS] != 0u && (params.stop_capacity != 0u || is_on(FLAG_RULES));

    var header: SlotHeader;
    header.position = select(length, record[SETTING_POSITION], is_on(HAS_POSITION));
    header.length = length;
    if (length > first_generated && params.stop_capacity != 0u) {
        header.stopped = stopped_at(rows, length);
    }
    if ((found & ENDS_IN_STOP) != 0u) {
        header.stopped = token_at(open_list(SETTING_HISTORY, rows), length - 1u) + 1u;
    }
    header.max_length = saturating_add(first_generated, record[SETTING_MAX_TOKENS]);
    header.top_k = select(record[SETTING_TOP_K], NONE, record[SETTING_TOP_K] == 0u);
    header.top_p = select(0u, top_p_fraction(record[SETTING_TOP_P]), has_top_p);
    header.min_p_distance = min_p_distance(record[SETTING_MIN_P]);
    header.scale_mantissa = scale.mantissa;
    header.scale_shift = scale.shift;
    header.filter_mantissa = select(scale.mantissa, UNIT_SCALE_MANTISSA, is_last);
    header.filter_shift = select(scale.shift, UNIT_SCALE_SHIFT, is_last);
    header.seed_low = record[SETTING_SEED];
    header.seed_high = record[SETTING_SEED + 1u];
    header.stream = record[SETTING_STREAM];
    header.stop_count = params.stop_capacity;
    header.repetition = record[SETTING_REPETITION_PENALTY];
    header.frequency = record[SETTING_FREQUENCY_PENALTY];
    header.presence = record[SETTING_PRESENCE_PENALTY];
    header.bias_count = params.bias_capacity;
    header.window = penalty_window();
    header.prompt_length = prompt;
    header.temperature = temperature;
    header.best_count = (params.switches % TEMPERATURE_IS_LAST) >> BEST_COUNT_SHIFT;
    header.min_length = select(0u, min_length(length), has_minimum);
    header.first_penalised = select(0u, prompt, header.repetition == FLOAT_ONE);
    header.first_generated = first_generated;

    let unused =
        select(FLAG_WHOLE_ROW, 0u, has_top_p) | select(FLAG_RANGED, 0u, (found & IS_RANGED) != 0u);
    let fixed = params.switches & ALL_FLAGS & ~unused;
    header.flags = SLOT_TAG | fixed | (FLAG_GREEDY * u32(is_greedy)) | (FLAG_TOP_P * u32(has_top_p))
        | (FLAG_ADJUSTS * u32(header.window != 0u || header.bias_count != 0u || has_minimum
            || is_on(FLAG_RULES)))
        | (FLAG_FILTERS_BY_PROBABILITY * u32(has_top_p || !is_zero(record[SETTING_MIN_P])));
    return header;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    if (group.x != 0u && !is_on(IS_LAST_LAUNCH)) {
        return;
    }
    let row = params.first_row + group.y;
    let rows = rows_of(row);
    let slot = params.slots_at + row * params.slot_words;
    let stored = slot + params.slot_words - RECORD_WORDS + thread;
    if (thread < RECORD_WORDS) {
        if (is_on(IS_FIRST_LAUNCH)) {
            record[thread] = shared_word(thread)
                + select(0u, row, thread == SETTING_STREAM && is_on(STREAM_PER_ROW));
        } else {
            record[thread] = slots[stored];
        }
    }
    atomicStore(&findings, 0u);
    workgroupBarrier();
    if (thread < ARRAYS && setting_of(thread) <= SETTING_SEED) {
        note_setting(setting_of(thread), number_at(open_numbers(thread, rows), 0u));
    }
    workgroupBarrier();
    if (!is_on(IS_LAST_LAUNCH)) {
        if (thread < RECORD_WORDS) {
            slots[stored] = record[thread];
        }
        return;
    }

    let length = min(record[SETTING_HISTORY_LENGTH], params.ring_capacity);
    let history = open_list(SETTING_HISTORY, rows);
    let needed = select(min(length, penalty_window()), length, is_on(FLAG_RULES));
    let first = length - needed + group.x * THREADS + thread;
    for (var place = first; place < length; place += STRIPES * THREADS) {
        slots[slot + params.ring_offset + place] = token_at(history, place);
    }
    if (group.x != 0u) {
        return;
    }
    let lists = slot + 4u * SLOT_LIST_QUADS;
    sort_list(SETTING_STOP_TOKENS, rows, params.stop_capacity, lists, thread);
    sort_list(SETTING_BIAS_TOKENS, rows, params.bias_capacity, lists + params.stop_capacity, thread);
    if (is_on(FLAG_TRANSFORMS | FLAG_RULES | FLAG_RANGED)) {
        let stops = ends_in_stop_sequence(slot, history, length, thread);
        atomicOr(&findings, check_extra(slot, thread) | select(0u, ENDS_IN_STOP, stops));
        workgroupBarrier();
    }
    if (thread == 0u) {
        let found = atomicLoad(&findings);
        var header = derive_header(rows, length, found);
        let is_valid = is_valid_record() && !is_unmapped(row) && (found & IS_INVALID) == 0u;
        header.flags = select(0u, header.flags, is_valid);
        store_slot_words(slot, header);
    }
}
