// Notes a row's draft, and copies a tile of its probabilities to scratch, as the draw has no
// argument for them. A row has no draft if it ends its sequence, or its probabilities could not
// give it.
//
// A row of probabilities and scratch both have a word for every token, and the draft is checked
// against those. The batch's last row has no draft token to read.

#include "../lib/base/float.h"
#include "../lib/sample/slot.h"

DEVICE void sample_draft_probs(const Arguments& args) {
    u32 batch_row = args.params.first_row + group_y(), columns = args.params.columns;
    const u32* probs = args.draft_probs + group_y() * columns;
    u32 index = slot_of(args, batch_row), draft = NONE;
    if (batch_row + 1 < args.params.batch_rows && index != NONE
        && slot_of(args, batch_row + 1) == index)
        draft = load_uniform(args.drafts + batch_row);
    bool has_draft = draft < columns && is_probability(load_uniform(probs + draft));
    u32 first = group_x() * 4 * STREAM_THREADS + thread_index(), own[4];
    u32* notes = notes_of(args);
    if (first == 0) notes[NOTE_DRAFT] = has_draft ? draft : NONE;
    if (!has_draft) return;
    UNROLL(i, 4) own[i] = probs[lesser(first + i * STREAM_THREADS, columns - 1)];
    UNROLL(i, 4) {
        u32 token = first + i * STREAM_THREADS;
        if (token < columns) (notes - columns)[token] = own[i];
    }
}
