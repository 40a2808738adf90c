// A request's fingerprints, by which shards tell that they agree, and the header that carries them.
//
// Each list is clamped to its capacity, and the history to what the ring holds.
#pragma once

#include "../sample/request.h"
#include "../sample/sequences.h"
#include "../workgroup/reduce_scan.h"

// As in `src/ops/record.rs`.
DEVICE u32 mixed(u32 word, u32 place) {
    u32 bits = word ^ (place + 1) * 0x9E3779B9;
    bits = (bits ^ bits >> 15) * 0x85EBCA6B;
    bits = (bits ^ bits >> 15) * 0xC2B2AE35;
    return bits ^ bits >> 16;
}

// A thread takes a word. It leaves out those that depend on the slots' capacity, and an unused
// seed.
DEVICE u32 settings_print(Workgroup& group, const Request& request) {
    constexpr u32 FIRST_EXTRA = 4 * SLOT_HEADER_QUADS;
    const Slot& slot = request.slot;
    u32 thread = group.thread, word = slot.words[lesser(thread, FIRST_EXTRA + EXTRA_ORDER)];
    bool has_extras = request.asks_for(FLAG_TRANSFORMS | FLAG_RULES | FLAG_RANGED);
    bool is_noise = thread - SLOT_SEED_LOW <= SLOT_STREAM - SLOT_SEED_LOW;
    bool is_unused = is_noise & request.is_greedy() & !request.asks_for(FLAG_RANGED);
    bool counts = ((thread < SLOT_COUNT_STAMP) & !is_unused)
        | (has_extras & (thread - FIRST_EXTRA <= EXTRA_ORDER));
    u32 own = request.args.params.agreed + (slot.is_padding() ? NONE : slot.drafted);
    return group.sum(counts ? mixed(word, thread) : 0) + mixed(own, SAMPLER_THREADS);
}

// A list's number lies above its places, of which it has at most 2²³.
DEVICE u32 list_print(const u32* words, u32 count, u32 number) {
    u32 sum = 0;
    KEEP_ROLLED
    for (u32 entry = thread_index(); entry < count; entry += SAMPLER_THREADS)
        sum += mixed(words[entry], (number << 24) + entry);
    return sum;
}

// Of the history, it has the drafts and what the penalties and the rules see.
DEVICE u32 lists_print(Workgroup& group, const Request& request) {
    const auto& [args, row, header] = static_cast<const FilteredRow&>(request);
    const Slot& slot = request.slot;
    u32 sum = list_print(
        slot.stop_tokens(), lesser(header[SLOT_STOP_COUNT], args.params.stop_capacity), 1);
    sum +=
        list_print(slot.bias(), 2 * lesser(header[SLOT_BIAS_COUNT], args.params.bias_capacity), 2);
    if (request.asks_for(FLAG_RULES)) {
        UNROLL(which, 4) {
            RuleList list(slot, which);
            sum += list_print(list.words, list.count, 3 + which);
        }
    }
    History history(slot, header[SLOT_LENGTH], drafts_before(args, request.batch_row));
    u32 length = request.history_length();
    u32 penalised =
        lesser(header[SLOT_WINDOW], length - lesser(length, header[SLOT_FIRST_PENALISED]));
    u32 seen =
        lesser(greater(greater(penalised, header[SLOT_LOOK_BACK]), slot.drafted), history.held);
    KEEP_ROLLED
    for (u32 first = group.thread; first < seen; first += 8 * SAMPLER_THREADS) {
        u32 tokens[8];
        UNROLL(i, 8) tokens[i] = history[lesser(first + i * SAMPLER_THREADS, seen - 1)];
        UNROLL(i, 8) {
            u32 back = first + i * SAMPLER_THREADS;
            sum += back < seen ? mixed(tokens[i], back) : 0;
        }
    }
    return group.sum(sum);
}

// That of the workgroup's row.
DEVICE u32* own_record(const Arguments& args) {
    return in_global(args.record) + group_y() * args.params.record_words;
}

// The rest of a refusal follows from the settings, so the merge finds it by itself.
DEVICE void write_header(Workgroup& group, const Arguments& args, u32 flags) {
    u32 settings = parked(settings_print(group, Request(reload(args))));
    u32 lists = lists_print(group, Request(reload(args)));
    Request request(reload(args));
    u32 refusal = request.refusal() & (STATUS_BAD_MAP | STATUS_HISTORY_FULL);
    if (group.thread != 0) return;
    u32* record = own_record(request.args);
    record[SENT_SETTINGS] = settings;
    record[SENT_LISTS] = lists;
    record[SENT_FIRST] = request.args.params.shard_first;
    record[SENT_TOKENS] = request.args.params.shard_tokens;
    record[SENT_REFUSAL] = refusal;
    record[SENT_FLAGS] = flags;
}
