// Notes a row's draft, and copies a tile of its probabilities to scratch, as the draw has no binding
// for either. A row has no draft if it ends its sequence, or its probabilities could not give it.
//
// A row of probabilities and scratch both have a word for every token, and the draft is checked
// against those. The batch's last row has no draft token to read.

#import base/float
#import workgroup/subgroup
#import sample/notes
#import sample/slot

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let batch_row = params.first_row + invocation.group.y;
    let probs = params.draft_probs_at + invocation.group.y * params.columns;
    let index = slot_of(batch_row);
    var draft = NONE;
    if (batch_row + 1u < params.batch_rows && !is_padding(index) && slot_of(batch_row + 1u) == index) {
        draft = drafts[params.drafts_at + batch_row];
    }
    let has_draft = draft < params.columns && is_probability(draft_probs[probs + draft]);
    let first = invocation.group.x * 4u * THREADS + thread;
    let notes = notes_at(batch_row);
    if (first == 0u) {
        scratch[notes + NOTE_DRAFT] = select(NONE, draft, has_draft);
    }
    if (!has_draft) {
        return;
    }
    let tokens = min(first + THREADS * vec4(0u, 1u, 2u, 3u), vec4(params.columns - 1u));
    var own = vec4(0u);
#unroll i 4
    own[i] = draft_probs[probs + tokens[i]];
#endunroll
#unroll i 4
    if (first + i * THREADS < params.columns) {
        scratch[notes - params.columns + tokens[i]] = own[i];
    }
#endunroll
}
