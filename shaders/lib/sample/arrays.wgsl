// An engine's arrays, as a launch's params describe them. `src/kernel/gather.rs` has the layout.
//
// A map's entry is clamped to the mapped rows. A sorted entry's place counts others of its list.

#import base/float

const ARRAYS = 6u;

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
    return (select(params.first_arrays, params.last_arrays, input >= 4u) >> (input % 4u * 8u))
        & 0xFFu;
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
        params.stride_0, params.stride_1, params.stride_2, params.stride_3, params.stride_4,
        params.stride_5);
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

fn entry_of(row: u32) -> u32 {
    if (params.index_map_at == NONE) {
        return 0u;
    }
    let wide = u32(is_on(MAP_IS_WIDE));
    let word = params.index_map_at + (row << wide);
    return narrowed(Wide(index_map[word], wide * index_map[word + wide]));
}

fn is_unmapped(row: u32) -> bool {
    return params.index_map_at != NONE && entry_of(row) >= params.mapped_rows;
}

fn rows_of(row: u32) -> vec2<u32> {
    return vec2(row, select(entry_of(row), 0u, is_unmapped(row)));
}

fn shared_word(place: u32) -> u32 {
    var words = array(
        params.shared_0, params.shared_1, params.shared_2, params.shared_3,
        params.shared_4, params.shared_5, params.shared_6, params.shared_7,
        params.shared_8, params.shared_9, params.shared_10, params.shared_11,
        params.shared_12, params.shared_13, params.shared_14, params.shared_15);
    return words[place];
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
            place +=
                u32(wide_less(key, sort_key(own)) || (all(key == sort_key(own)) && other < entry));
        }
        let word = to + (min(place, count - 1u) << u32(is_bias));
        slots[word] = own.x;
        if (is_bias) {
            slots[word + 1u] = own.y;
        }
    }
}
