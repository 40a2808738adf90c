// A request's fingerprints, by which shards tell that they agree, and the header that carries them.
//
// Each list is clamped to its capacity, and the history to what the ring holds.

#import workgroup/reduce_scan
#import sample/sequences

// As in `src/ops/record.rs`.
fn mixed(word: u32, place: u32) -> u32 {
    var bits = word ^ ((place + 1u) * 0x9E3779B9u);
    bits = (bits ^ (bits >> 15u)) * 0x85EBCA6Bu;
    bits = (bits ^ (bits >> 15u)) * 0xC2B2AE35u;
    return bits ^ (bits >> 16u);
}

// A thread takes a word. It leaves out those that depend on the slots' capacity, and an unused seed.
fn settings_print(slot: Slot) -> u32 {
    const FIRST_EXTRA = 4u * SLOT_HEADER_QUADS;
    let flags = slot.header.flags;
    let has_extras = (flags & (FLAG_TRANSFORMS | FLAG_RULES | FLAG_RANGED)) != 0u;
    let is_noise = thread - SLOT_SEED_LOW <= SLOT_STREAM - SLOT_SEED_LOW;
    let is_unused = is_noise & ((flags & (FLAG_GREEDY | FLAG_RANGED)) == FLAG_GREEDY);
    let counts = ((thread < SLOT_COUNT_STAMP) & !is_unused)
        | (has_extras & (thread - FIRST_EXTRA <= EXTRA_ORDER));
    let place = min(thread, FIRST_EXTRA + EXTRA_ORDER);
    let word = slots[slot.first_quad + place / 4u][place % 4u];
    let own = params.agreed + select(slot.drafted, NONE, is_padding(slot.index));
    return workgroup_add(select(0u, mixed(word, thread), counts)) + mixed(own, THREADS);
}

// A list's number lies above its places, of which it has at most 2²³.
fn list_print(slot: Slot, list: List, number: u32) -> u32 {
    var sum = 0u;
    for (var entry = thread; entry < list.count; entry += THREADS) {
        sum += mixed(listed_word(slot, list.first + entry), (number << 24u) + entry);
    }
    return sum;
}

// Of the history, it has the drafts and what the penalties and the rules see.
fn lists_print(slot: Slot, batch_row: u32) -> u32 {
    let header = slot.header;
    var sum = list_print(slot, List(0u, min(header.stop_count, params.stop_capacity)), 1u);
    let bias = List(params.stop_capacity, 2u * min(header.bias_count, params.bias_capacity));
    sum += list_print(slot, bias, 2u);
    for (var which = 0u; which < select(0u, 4u, (header.flags & FLAG_RULES) != 0u); which++) {
        sum += list_print(slot, rule_list(slot, which), 3u + which);
    }
    let history = open_history(slot, batch_row);
    let length = history_length(slot);
    let penalised = min(header.window, length - min(length, header.first_penalised));
    let seen = min(max(max(penalised, header.look_back), history.drafted), history.held);
    for (var first = thread; first < seen; first += 8u * THREADS) {
#unroll i 8
        let back = first + i * THREADS;
        sum += select(0u, mixed(token_back(history, min(back, seen - 1u)), back), back < seen);
#endunroll
    }
    return workgroup_add(sum);
}

// A row's, within the part of the batch that the dispatch covers.
fn record_start(index: u32) -> u32 {
    return params.record_at + index * params.record_words;
}

// The rest of a refusal follows from the settings, so the merge finds it by itself.
fn write_header(slot: Slot, index: u32, refusal: u32, flags: u32) {
    let prints = vec2(settings_print(slot), lists_print(slot, params.first_row + index));
    if (thread == 0u) {
        let at = record_start(index);
        record[at + SENT_SETTINGS] = prints.x;
        record[at + SENT_LISTS] = prints.y;
        record[at + SENT_FIRST] = params.shard_first;
        record[at + SENT_TOKENS] = params.shard_tokens;
        record[at + SENT_REFUSAL] = refusal & (STATUS_BAD_MAP | STATUS_HISTORY_FULL);
        record[at + SENT_FLAGS] = flags;
    }
}
