// What the dispatches before the survey note of a row, for those that have no binding to see it: the
// last quad of its scratch, and a list that ends there. The plan leaves room for the list.

// Not 0 if its row map or its token map is bad, or else the shards that it was joined from.
const NOTE_BAD_MAP = 0u;
const NOTED_BAD_SHARDS = NONE;
// In a tree, how many drafts lead to it, up to one too many. They are the list.
const NOTE_DEPTH = 1u;
// For rejection sampling, its draft, or NONE to draw plainly. The draft's probabilities are the list.
const NOTE_DRAFT = 2u;

fn notes_at(batch_row: u32) -> u32 {
    return params.scratch_at + (batch_row - params.first_row + 1u) * params.scratch_stride - 4u;
}
