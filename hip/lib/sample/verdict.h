// What the workgroup of a sequence's first row does with its drawn rows, in a chain or a tree.
//
// A sequence ends within the batch. One that has more rows than there are threads is refused, and
// its further rows were when they were drawn. Only this workgroup writes the sequence's rows.
#pragma once

#include "../workgroup/reduce_scan.h"
#include "results.h"
#include "slot.h"

DEVICE void write_verdict(const Arguments& args, u32 first, u32 accepted, u32 next) {
    if (thread_index() != 0) return;
    args.results[args.params.accepted_at + first] = accepted;
    tokens_from(args, args.params.next_at).write(first, next);
}

// For at most a row a thread.
DEVICE void blank_rows(const Arguments& args, u32 first, u32 end, u32 status) {
    if (first + thread_index() < end) write_draw(args, first + thread_index(), {NONE, status}, 0);
    if (args.params.log_probs_at == NONE) return;
    KEEP_ROLLED
    for (u32 blank = first; blank < end; blank++) write_log_probs(args, blank, NONE, {});
}

struct Sequence {
    u32 first, end;
    // It is too long, or a chained one whose slot another has too.
    bool is_bad;

    DEVICE Sequence(Workgroup& group, const Arguments& args, u32 first, u32 index) : first(first) {
        u32 rows = args.params.batch_rows, own_end = rows, users = 0;
        for (u32 other = group.thread; other < rows; other += group.threads) {
            bool shares = args.slot_map[other] == index;
            if (!shares && other >= first) own_end = lesser(own_end, other);
            users += shares;
        }
        end = ~group.max(~own_end);
        is_bad =
            end - first > group.threads || (args.params.chains && group.sum(users) != end - first);
    }

    DEVICE void refuse(const Arguments& args) const {
        blank_rows(args, first, lesser(end, first + MAX_DRAFT + 1), STATUS_BAD_MAP);
        write_verdict(args, first, 0, NONE);
    }
};

// Whether a row drew a draft's token, and its request goes on after that.
DEVICE bool accepts(const Arguments& args, u32 batch_row, u32 draft) {
    Result drawn = read_draw(args, batch_row);
    return !drawn.is_last() & (draft != NONE) & (drawn.token == draft);
}

DEVICE void append_drawn(const Arguments& args, const Slot& slot, u32 batch_row) {
    Result drawn = read_draw(args, batch_row);
    if (drawn.is_new()) slot.append(drawn.token, drawn.stops());
}
