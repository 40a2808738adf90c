// Edits a request as the words in scratch say: forks it, truncates it, or appends to it. A fork's
// workgroups stride over the parts of the slot that are in use. The first workgroup does all else.
//
// The slots' numbers and every count are clamped to their capacities, and the ring is indexed modulo
// its own. So garbage in a slot stays in bounds. No workgroup reads what another writes.

#import sample/sequences

fn edit_word(place: u32) -> u32 {
    return scratch[params.scratch_at + place];
}

fn copy_quads(source: Slot, to: u32, first: u32, end: u32, turn: u32) {
    for (var quad = first + turn; quad < end; quad += STRIPES * THREADS) {
        slots[to + quad] = slots[source.first_quad + quad];
    }
}

fn copy_lists(source: Slot, to: u32, turn: u32) {
    let stops = min(source.header.stop_count, params.stop_capacity);
    let bias = 2u * min(source.header.bias_count, params.bias_capacity);
    let stops_end = SLOT_LIST_QUADS + (stops + 3u) / 4u;
    let bias_start = max(stops_end, SLOT_LIST_QUADS + params.stop_capacity / 4u);
    let bias_end = SLOT_LIST_QUADS + (params.stop_capacity + bias + 3u) / 4u;
    let rules_start = max(bias_end, SLOT_LIST_QUADS + rule_list(source, 0u).first / 4u);
    let last_list = rule_list(source, LIST_STOP_SEQUENCES);
    let rules_end = SLOT_LIST_QUADS + (last_list.first + last_list.count + 3u) / 4u;
    let ring = params.ring_offset / 4u;
    let held = min(source.header.length, params.ring_capacity);
    copy_quads(source, to, SLOT_HEADER_QUADS, stops_end, turn);
    copy_quads(source, to, bias_start, bias_end, turn);
    copy_quads(source, to, rules_start, rules_end, turn);
    copy_quads(source, to, ring, ring + (held + 3u) / 4u, turn);
}

// A thread takes a whole quad, as a write to part of a vector may touch all of it.
fn store_tokens(slot: Slot, added: u32, listed: u32, thread: u32) {
    let capacity = params.ring_capacity;
    let start = (slot.header.length % capacity + added - listed) % capacity;
    let ring_quads = (capacity + 3u) / 4u;
    for (var turn = thread; turn < min(listed / 4u + 3u, ring_quads); turn += THREADS) {
        let quad = (start / 4u + turn) % ring_quads;
        var tokens = slots[first_ring_quad(slot) + quad];
        for (var place = 4u * quad; place < min(4u * quad + 4u, capacity); place++) {
            let entry = (place + capacity - start) % capacity;
            if (entry < listed) {
                tokens[place % 4u] = edit_word(EDIT_TOKENS + entry);
            }
        }
        slots[first_ring_quad(slot) + quad] = tokens;
    }
}

fn truncated(before: SlotHeader, kept: u32) -> SlotHeader {
    var header = before;
    let overwritten = header.length - min(header.length, params.ring_capacity);
    header.first_held = min(max(header.first_held, overwritten), kept);
    header.count_stamp *= u32(kept / RECOUNT_STEP == header.length / RECOUNT_STEP);
    header.position -= header.length - kept;
    header.length = kept;
    header.stopped = 0u;
    return header;
}

fn extended(slot: Slot, added: u32, last: u32) -> SlotHeader {
    var header = slot.header;
    let lap = max(params.ring_capacity, 1u);
    header.length += select(added, added % lap - lap, header.length >= LONGEST_HISTORY);
    header.position += added;
    let count = min(header.stop_count, params.stop_capacity);
    let entry = lower_bound(slot, last, 0u, 1u, count);
    var before_last = Slot(slot.index, slot.first_quad, header, 0u);
    before_last.header.length -= 1u;
    let has_rules = (header.flags & FLAG_RULES) != 0u;
    let stops =
        (entry < count && stop_token(slot, entry) == last && header.length > header.first_generated)
        || (has_rules && completes_stop(before_last, 0u, last, 0u, 1u));
    header.stopped = select(0u, last + 1u, stops);
    return header;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = min(edit_word(EDIT_SOURCE), params.slot_count - 1u);
    let first_quad = first_quad_of(index);
    let to = first_quad_of(min(edit_word(EDIT_TARGET), params.slot_count - 1u));
    let forks = to != first_quad;
    let added = edit_word(EDIT_ADDED);
    var slot: Slot;
    if (forks || group.x == 0u) {
        slot = Slot(index, first_quad, load_slot_header(first_quad), 0u);
    }
    let room = min(params.ring_capacity, params.scratch_stride - EDIT_TOKENS);
    let listed = min(edit_word(EDIT_LISTED), room);
    if (forks) {
        copy_lists(slot, to, group.x * THREADS + thread);
    } else if (group.x == 0u && listed != 0u) {
        store_tokens(slot, added, listed, thread);
    }
    storageBarrier();
    if (group.x != 0u || thread != 0u) {
        return;
    }
    var header = slot.header;
    if (forks) {
        header.stream = edit_word(EDIT_STREAM);
        header.count_stamp = 0u;
    } else if (added != 0u) {
        header = extended(slot, added, edit_word(EDIT_LAST_TOKEN));
    } else if (edit_word(EDIT_KEPT) < header.length) {
        header = truncated(header, edit_word(EDIT_KEPT));
    } else {
        return;
    }
    if (edit_word(EDIT_RESEEDS) != 0u) {
        header.seed_low = edit_word(EDIT_SEED_LOW);
        header.seed_high = edit_word(EDIT_SEED_HIGH);
    }
    store_slot_header(to, header);
}
