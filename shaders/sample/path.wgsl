// One workgroup a row follows its parents up its tree, and notes the drafts on the way, so that the
// sampler's other dispatches see a chain. The threads load the earlier rows, and one walks them.
//
// It looks back no further than the batch's first row. Each step goes to an earlier row of the
// sequence, whatever the parents hold, so a path has at most MAX_DRAFT tokens.

#import workgroup/reduce_scan
#import sample/notes
#import sample/slot

// Each earlier row's entries of the drafts and the parents, from the nearest back.
var<workgroup> nodes: array<vec2<u32>, THREADS>;

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    start_workgroup();
    let batch_row = params.first_row + invocation.group.y;
    let index = slot_of(batch_row);
    var shares = false;
    if ((thread < batch_row) & !is_padding(index)) {
        let other = batch_row - thread - 1u;
        shares = slot_of(other) == index;
        nodes[thread] = vec2(drafts[params.drafts_at + other], parents[params.parents_at + other]);
    }
    // How many rows of its sequence come before it, up to one too many.
    let place = ~workgroup_max(~select(thread, THREADS, shares));
    if (thread != 0u) {
        return;
    }
    let notes = notes_at(batch_row);
    var depth = select(0u, place, place > MAX_DRAFT);
    for (var row = place - depth; row != 0u; depth++) {
        let node = nodes[place - row];
        scratch[notes - depth - 1u] = node.x;
        row = min(node.y + 1u, row - 1u);
    }
    scratch[notes + NOTE_DEPTH] = depth;
}
