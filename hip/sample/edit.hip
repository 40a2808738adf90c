// Edits a request as the words in scratch say: forks it, truncates it, or appends to it. A fork's
// workgroups stride over the parts of the slot that are in use. The first workgroup does all else.
//
// The slots' numbers and every count are clamped to their capacities, and the ring is indexed
// modulo its own. So garbage in a slot stays in bounds. No workgroup reads what another writes.

#include "../lib/sample/sequences.h"

DEVICE void copy_lists(const Slot& source, const Slot& target, u32 stripes) {
    const Params& params = source.params;
    auto copy = [&](const u32* list, u32 count) {
        u32* to = target.words + (list - source.words);
        u32 first = group_x() * STREAM_THREADS + thread_index();
        for (u32 word = first; word < count; word += stripes * STREAM_THREADS)
            to[word] = list[word];
    };
    copy(source.stop_tokens(), lesser(source.words[SLOT_STOP_COUNT], params.stop_capacity));
    copy(source.bias(), 2 * lesser(source.words[SLOT_BIAS_COUNT], params.bias_capacity));
    RuleList first(source, LIST_DRY_BREAKERS), last(source, LIST_STOP_SEQUENCES);
    copy(first.words, u32(last.words - first.words) + last.count);
    copy(source.ring(), lesser(source.words[SLOT_LENGTH], params.ring_capacity));
}

DEVICE void store_tokens(const Slot& slot, const u32* edit) {
    u32 capacity = slot.params.ring_capacity;
    u32 listed =
        lesser(edit[EDIT_LISTED], lesser(capacity, slot.params.scratch_stride - EDIT_TOKENS));
    for (u32 entry = thread_index(); entry < listed; entry += STREAM_THREADS) {
        u32 place = slot.words[SLOT_LENGTH] % capacity + edit[EDIT_ADDED] - listed + entry;
        slot.ring()[place % capacity] = edit[EDIT_TOKENS + entry];
    }
}

DEVICE void truncate_slot(const Slot& slot, u32 kept) {
    u32* header = slot.words;
    u32 length = header[SLOT_LENGTH];
    u32 overwritten = length - lesser(length, slot.params.ring_capacity);
    header[SLOT_FIRST_HELD] = lesser(greater(header[SLOT_FIRST_HELD], overwritten), kept);
    if (kept / RECOUNT_STEP != length / RECOUNT_STEP) header[SLOT_COUNT_STAMP] = 0;
    header[SLOT_POSITION] -= length - kept;
    header[SLOT_LENGTH] = kept;
    header[SLOT_STOPPED] = 0;
}

DEVICE void extend_slot(const Slot& slot, u32 added, u32 last) {
    u32* header = slot.words;
    u32 lap = greater(slot.params.ring_capacity, 1u);
    header[SLOT_LENGTH] += header[SLOT_LENGTH] >= LONGEST_HISTORY ? added % lap - lap : added;
    header[SLOT_POSITION] += added;
    u32 count = lesser(header[SLOT_STOP_COUNT], slot.params.stop_capacity);
    u32 entry = lower_bound(last, slot.stop_tokens(), 1, count);
    bool stops = entry < count && slot.stop_tokens()[entry] == last
        && header[SLOT_LENGTH] > header[SLOT_FIRST_GENERATED];
    if (header[SLOT_FLAGS] & FLAG_RULES) {
        stops |= completes_stop(slot, header[SLOT_LENGTH] - 1, slot.ring(), last, 0, 1);
    }
    header[SLOT_STOPPED] = stops ? last + 1 : 0;
}

DEVICE void sample_edit(const Arguments& args) {
    const u32* edit = args.scratch;
    auto open = [&](u32 number) {
        u32 index = lesser(number, args.params.slot_count - 1);
        return Slot{args.params, index, in_global(args.slots) + index * args.params.slot_words};
    };
    Slot source = open(edit[EDIT_SOURCE]), target = open(edit[EDIT_TARGET]);
    bool forks = source.index != target.index;
    if (forks) copy_lists(source, target, args.constants.stripes);
    if (group_x() != 0) return;
    if (!forks) {
        store_tokens(target, edit);
    } else if (thread_index() < 4 * SLOT_LIST_QUADS) {
        target.words[thread_index()] = source.words[thread_index()];
    }
    global_barrier();
    if (thread_index() != 0) return;
    if (forks) {
        target.words[SLOT_STREAM] = edit[EDIT_STREAM];
        target.words[SLOT_COUNT_STAMP] = 0;
    } else if (edit[EDIT_ADDED] != 0) {
        extend_slot(target, edit[EDIT_ADDED], edit[EDIT_LAST_TOKEN]);
    } else if (edit[EDIT_KEPT] < target.words[SLOT_LENGTH]) {
        truncate_slot(target, edit[EDIT_KEPT]);
    } else {
        return;
    }
    if (edit[EDIT_RESEEDS]) {
        target.words[SLOT_SEED_LOW] = edit[EDIT_SEED_LOW];
        target.words[SLOT_SEED_HIGH] = edit[EDIT_SEED_HIGH];
    }
}
