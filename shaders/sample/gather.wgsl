// Makes a row's slot from an engine's arrays. A thread for each array puts its number in the row's
// record. After the last launch's, one thread derives the header as `src/kernel/slot.rs` does, the
// workgroups stride over the history that the penalties see, and the first sorts the other lists.
//
// A map's entry is clamped to the mapped rows, and a history's length to its width. A sorted entry's
// place counts others of its list. No workgroup reads what another writes in the same launch.

#import base/float

const ARRAYS = 6u;

var<workgroup> record: array<u32, RECORD_WORDS>;

// A row's numbers in one of the launch's arrays.
struct Numbers {
    input: u32,
    first: u32,
    is_wide: bool,
}

fn is_on(flag: u32) -> bool {
    return (params.switches & flag) != 0u;
}

fn description(input: u32) -> u32 {
    return (select(params.first_arrays, params.last_arrays, input >= 4u) >> (input % 4u * 8u)) & 0xFFu;
}

fn setting_of(input: u32) -> u32 {
    return description(input) % ARRAY_IS_WIDE;
}

fn array_word(input: u32, word: u32) -> u32 {
    switch (input) {
        case 0u: { return array_0[params.array_0_at + word]; }
        case 1u: { return array_1[params.array_1_at + word]; }
        case 2u: { return array_2[params.array_2_at + word]; }
        case 3u: { return array_3[params.array_3_at + word]; }
        case 4u: { return array_4[params.array_4_at + word]; }
        default: { return array_5[params.array_5_at + word]; }
    }
}

// `rows` is the row's own number, and its entry in the mapped arrays.
fn open_numbers(input: u32, rows: vec2<u32>) -> Numbers {
    var strides = array(
        params.stride_0, params.stride_1, params.stride_2, params.stride_3, params.stride_4, params.stride_5);
    let row = select(rows.x, rows.y, (description(input) & ARRAY_IS_MAPPED) != 0u);
    return Numbers(input, row * strides[input], (description(input) & ARRAY_IS_WIDE) != 0u);
}

fn open_list(setting: u32, rows: vec2<u32>) -> Numbers {
    var found = 0u;
    for (var input = 1u; input < ARRAYS; input++) {
        found = select(found, input, setting_of(input) == setting);
    }
    return open_numbers(found, rows);
}

fn number_at(numbers: Numbers, column: u32) -> Wide {
    let word = numbers.first + (column << u32(numbers.is_wide));
    let low = array_word(numbers.input, word);
    if (numbers.is_wide) {
        return Wide(low, array_word(numbers.input, word + 1u));
    }
    return Wide(low, u32(i32(low) >> 31u));
}

// A negative or huge number is NONE.
fn narrowed(number: Wide) -> u32 {
    return select(number.x, NONE, number.y != 0u);
}

fn token_at(list: Numbers, column: u32) -> u32 {
    return narrowed(number_at(list, column));
}

fn mapped_row(row: u32) -> u32 {
    if (params.index_map_at == NONE) {
        return 0u;
    }
    let wide = u32(is_on(MAP_IS_WIDE));
    let word = params.index_map_at + (row << wide);
    return narrowed(Wide(index_map[word], wide * index_map[word + wide]));
}

fn shared_word(place: u32, row: u32) -> u32 {
    var words = array(
        params.shared_0, params.shared_1, params.shared_2, params.shared_3,
        params.shared_4, params.shared_5, params.shared_6, params.shared_7,
        params.shared_8, params.shared_9, params.shared_10, params.shared_11,
        params.shared_12, params.shared_13, params.shared_14, params.shared_15);
    return words[place] + select(0u, row, place == SETTING_STREAM && is_on(STREAM_PER_ROW));
}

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

fn is_zero(value: u32) -> bool {
    return (value & ~FLOAT_SIGN) == 0u;
}

fn saturating_add(a: u32, b: u32) -> u32 {
    return a + min(b, ~a);
}

// The mantissa and shift of `Scale::new`. The division takes a byte at a time.
fn scale_of(temperature: u32) -> vec2<u32> {
    let divisor = unpack(temperature);
    let mantissa = max(divisor.mantissa, 1u);
    var rest = Wide(0x5C17F0BBu, 0xB8AA3B29u);
    var remainder = 0u;
    for (var step = 0u; step < 8u; step++) {
        let part = (remainder << 8u) | (rest.y >> 24u);
        rest = Wide((rest.x << 8u) | (part / mantissa), (rest.y << 8u) | (rest.x >> 24u));
        remainder = part % mantissa;
    }
    let dropped = 32u - countLeadingZeros(rest.y);
    return vec2(wide_shift_right(rest, dropped).x, 41u + u32(divisor.exponent) - dropped);
}

fn top_p_fraction(below_one: u32) -> u32 {
    let share = unpack(below_one);
    let down = u32(clamp(118 - share.exponent, 0, 24));
    return ((share.mantissa << u32(clamp(share.exponent - 118, 0, 8))) + (1u << down) - 1u) >> down;
}

fn min_p_distance(min_p: u32) -> u32 {
    let share = unpack(min_p);
    let distance = negative_log2(max(share.mantissa, 1u)) + (u32(127 - share.exponent) << 24u);
    return select(max(distance, 9u << 24u) - (9u << 24u), NONE, is_zero(min_p));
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

fn derive_header(rows: vec2<u32>, length: u32) -> SlotHeader {
    let is_greedy = is_zero(record[SETTING_TEMPERATURE]);
    let temperature = select(record[SETTING_TEMPERATURE], FLOAT_ONE, is_greedy);
    let scale = scale_of(temperature);
    let unit_scale = vec2(UNIT_SCALE_MANTISSA, UNIT_SCALE_SHIFT);
    let filter_scale = select(scale, unit_scale, is_on(TEMPERATURE_IS_LAST));
    let has_top_p = record[SETTING_TOP_P] != FLOAT_ONE;
    let prompt = record[SETTING_PROMPT_LENGTH];
    let first_generated = select(length, prompt, is_on(HAS_PROMPT_LENGTH));
    let has_minimum = record[SETTING_MIN_TOKENS] != 0u && params.stop_capacity != 0u;

    var header: SlotHeader;
    header.position = select(length, record[SETTING_POSITION], is_on(HAS_POSITION));
    header.length = length;
    if (length > first_generated && params.stop_capacity != 0u) {
        header.stopped = stopped_at(rows, length);
    }
    header.max_length = saturating_add(first_generated, record[SETTING_MAX_TOKENS]);
    header.top_k = select(record[SETTING_TOP_K], NONE, record[SETTING_TOP_K] == 0u);
    header.top_p = select(0u, top_p_fraction(record[SETTING_TOP_P]), has_top_p);
    header.min_p_distance = min_p_distance(record[SETTING_MIN_P]);
    header.scale_mantissa = scale.x;
    header.scale_shift = scale.y;
    header.filter_mantissa = filter_scale.x;
    header.filter_shift = filter_scale.y;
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
    header.best_count = params.switches % TEMPERATURE_IS_LAST >> BEST_COUNT_SHIFT;
    header.min_length = select(0u, saturating_add(first_generated, record[SETTING_MIN_TOKENS]), has_minimum);
    header.first_penalised = select(0u, prompt, header.repetition == FLOAT_ONE);
    header.first_generated = first_generated;

    let fixed = params.switches & select(ALL_FLAGS & ~FLAG_WHOLE_ROW, ALL_FLAGS, has_top_p);
    header.flags = SLOT_TAG | fixed | (FLAG_GREEDY * u32(is_greedy)) | (FLAG_TOP_P * u32(has_top_p))
        | (FLAG_ADJUSTS * u32(header.window != 0u || header.bias_count != 0u || has_minimum))
        | (FLAG_FILTERS_BY_PROBABILITY * u32(has_top_p || !is_zero(record[SETTING_MIN_P])));
    return header;
}

// An entry's token and amount. Padding and stop tokens have an amount of 0.
fn list_entry(tokens: Numbers, amounts: Numbers, is_bias: bool, entry: u32) -> vec2<u32> {
    let token = token_at(tokens, entry);
    if (is_bias && token != NONE) {
        return vec2(token, number_at(amounts, entry).x);
    }
    return vec2(token, 0u);
}

// By token, then a ban first.
fn sort_key(entry: vec2<u32>) -> Wide {
    return Wide(u32(entry.y != (FLOAT_SIGN | FLOAT_INFINITY)), entry.x);
}

// Each entry's place is the count of those that come before it.
fn sort_list(setting: u32, rows: vec2<u32>, count: u32, to: u32, thread: u32) {
    let is_bias = setting == SETTING_BIAS_TOKENS;
    let tokens = open_list(setting, rows);
    let amounts = open_list(SETTING_BIAS_AMOUNTS, rows);
    for (var entry = thread; entry < count; entry += THREADS) {
        let own = list_entry(tokens, amounts, is_bias, entry);
        var place = 0u;
        for (var other = 0u; other < count; other++) {
            let key = sort_key(list_entry(tokens, amounts, is_bias, other));
            place += u32(wide_less(key, sort_key(own)) || (all(key == sort_key(own)) && other < entry));
        }
        let word = to + (min(place, count - 1u) << u32(is_bias));
        slots[word] = own.x;
        if (is_bias) {
            slots[word + 1u] = own.y;
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    if (group.x != 0u && !is_on(IS_LAST_LAUNCH)) {
        return;
    }
    let row = params.first_row + group.y;
    let entry = mapped_row(row);
    let is_missing = params.index_map_at != NONE && entry >= params.mapped_rows;
    let rows = vec2(row, select(entry, 0u, is_missing));
    let slot = params.slots_at + row * params.slot_words;
    let stored = slot + params.slot_words - RECORD_WORDS + thread;
    if (thread < RECORD_WORDS) {
        if (is_on(IS_FIRST_LAUNCH)) {
            record[thread] = shared_word(thread, row);
        } else {
            record[thread] = slots[stored];
        }
    }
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
    let first = length - min(length, penalty_window()) + group.x * THREADS + thread;
    for (var place = first; place < length; place += STRIPES * THREADS) {
        slots[slot + params.ring_offset + place] = token_at(history, place);
    }
    if (group.x != 0u) {
        return;
    }
    let lists = slot + 4u * SLOT_HEADER_QUADS;
    sort_list(SETTING_STOP_TOKENS, rows, params.stop_capacity, lists, thread);
    sort_list(SETTING_BIAS_TOKENS, rows, params.bias_capacity, lists + params.stop_capacity, thread);
    if (thread == 0u) {
        var header = derive_header(rows, length);
        header.flags = select(0u, header.flags, is_valid_record() && !is_missing);
        store_slot_words(slot, header);
    }
}
