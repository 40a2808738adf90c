// Once every row is drawn, the workgroup of a sequence's first row walks down its tree, from each row
// to the first child whose token that row drew. It blanks the other rows, and in a chained step
// appends the path. Each row has a thread.
//
// A tree is refused unless every parent comes before its child, so each turn of the walk goes to a
// later row of the sequence. The other bounds are those of `sample/verdict`.

#import sample/verdict

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    start_workgroup();
    let first = invocation.group.y;
    let index = slot_of(first);
    if (as_uniform(is_padding(index) || (first != 0u && slot_of(first - 1u) == index))) {
        write_verdict(first, NONE, NONE);
        if (is_padding(index) & (thread == 0u)) {
            results[params.paths_at + first] = NONE;
        }
        return;
    }
    let found = end_and_users(index, first);
    let rows = found.x - first;
    // Rows count from the first here. The one that this thread's follows, if that drew its token.
    var follows = NONE;
    var points_forwards = false;
    if ((thread != 0u) & (thread < rows)) {
        let parent = parents[params.parents_at + first + thread - 1u] + 1u;
        points_forwards = parent >= thread;
        if (!points_forwards && accepts(first + parent, drafts[params.drafts_at + first + thread - 1u])) {
            follows = parent;
        }
    }
    var own_step = NONE;
    if (as_uniform((workgroup_or(u32(points_forwards)) != 0u) | is_bad_sequence(first, found))) {
        refuse_sequence(first, found.x);
    } else {
        var slot = open_slot(first);
        var row = 0u;
        for (var accepted = 0u;; accepted++) {
            let child = ~workgroup_max(select(0u, ~thread, follows == row));
            blank_rows(first + row + 1u, first + min(child, rows), STATUS_SKIPPED);
            if ((params.chains != 0u) & (thread == 0u)) {
                slot.header = append_drawn(slot, first + row);
            }
            if (as_uniform(child == NONE)) {
                write_verdict(first, accepted, drawn_token(first + row));
                break;
            }
            own_step = select(own_step, child - 1u, thread == accepted);
            row = child;
        }
    }
    for (var place = thread; place < rows; place += THREADS) {
        results[params.paths_at + first + place] = own_step;
    }
}
