// One workgroup a row follows its parents up its tree, and notes the drafts on the way, so that the
// sampler's other launches see a chain. The threads load the earlier rows, and one walks them.
//
// It looks back no further than the batch's first row. Each step goes to an earlier row of the
// sequence, whatever the parents hold, so a path has at most MAX_DRAFT tokens.

#include "../lib/sample/slot.h"
#include "../lib/workgroup/reduce_scan.h"

DEVICE void sample_path(const Arguments& args) {
    // Each earlier row's entries of the drafts and the parents, from the nearest back.
    static LDS Pair nodes[MAX_DRAFT + 1];
    Workgroup group(MAX_DRAFT + 1);
    u32 batch_row = args.params.first_row + group_y(), index = slot_of(args, batch_row);
    bool shares = false;
    if (group.thread < batch_row && index != NONE) {
        u32 other = batch_row - group.thread - 1;
        shares = args.slot_map[other] == index;
        nodes[group.thread] = {args.drafts[other], args.parents[other]};
    }
    // How many rows of its sequence come before it, up to one too many.
    u32 place = ~group.max(~(shares ? group.threads : group.thread));
    if (group.thread != 0) return;
    u32* notes = notes_of(args);
    u32 depth = place > MAX_DRAFT ? place : 0;
    KEEP_ROLLED
    for (u32 row = place - depth; row != 0; depth++) {
        Pair node = nodes[place - row];
        *(notes - depth - 1) = node.first;
        row = lesser(node.second + 1, row - 1);
    }
    notes[NOTE_DEPTH] = depth;
}
