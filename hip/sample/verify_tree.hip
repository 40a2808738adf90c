// Once every row is drawn, the workgroup of a sequence's first row walks down its tree, from each
// row to the first child whose token that row drew. It blanks the other rows, and in a chained step
// appends the path. Each row has a thread.
//
// A tree is refused unless every parent comes before its child, so each turn of the walk goes to a
// later row of the sequence. The other bounds are those of `sample/verdict`.

#include "../lib/sample/verdict.h"

// Returns the step of the path that has this thread's number, or NONE.
DEVICE u32 walk_tree(
    Workgroup& group, const Arguments& args, const Slot& slot, Sequence sequence, u32 follows) {
    u32 first = sequence.first, own_step = NONE;
    KEEP_ROLLED
    for (u32 row = 0, accepted = 0;; accepted++) {
        u32 child = ~group.max(follows == row ? ~group.thread : 0);
        blank_rows(
            args, first + row + 1, first + lesser(child, sequence.end - first), STATUS_SKIPPED);
        if (args.params.chains && group.thread == 0) append_drawn(args, slot, first + row);
        if (child == NONE) {
            write_verdict(args, first, accepted, read_draw(args, first + row).token);
            return own_step;
        }
        if (group.thread == accepted) own_step = child - 1;
        row = child;
    }
}

DEVICE void sample_verify_tree(const Arguments& args) {
    Workgroup group(MAX_DRAFT + 1);
    u32 first = group_y();
    u32* path = in_global(args.results) + (args.params.paths_at + first);
    Slot slot = slot_at(args, slot_of(args, first));
    if (slot.is_padding() || (first != 0 && slot_of(args, first - 1) == slot.index)) {
        if (slot.is_padding() && group.thread == 0) *path = NONE;
        return write_verdict(args, first, NONE, NONE);
    }
    Sequence sequence(group, args, first, slot.index);
    // Rows count from the first here. The one that this thread's follows, if that drew its token.
    u32 follows = NONE, rows = sequence.end - first;
    bool points_forwards = false;
    if (group.thread != 0 && group.thread < rows) {
        u32 entry = first + group.thread - 1, parent = args.parents[entry] + 1;
        points_forwards = parent >= group.thread;
        if (!points_forwards && accepts(args, first + parent, args.drafts[entry])) follows = parent;
    }
    u32 own_step = NONE;
    if (group.bitwise_or(points_forwards) != 0 || sequence.is_bad) {
        sequence.refuse(args);
    } else {
        own_step = walk_tree(group, args, slot, sequence, follows);
    }
    KEEP_ROLLED
    for (u32 place = group.thread; place < rows; place += group.threads) path[place] = own_step;
}
