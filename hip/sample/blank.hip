// Under a token map, fills a row in scratch with −inf, for `sample/transform` to write its columns
// into, and clears its note of a bad map. A thread writes a quad.
//
// Scratch has room for every token, in whole quads.

#include "../lib/base/float.h"
#include "../lib/sample/notes.h"

DEVICE void sample_blank(const Arguments& args) {
    const Params& params = args.params;
    u32 token = 4 * (group_x() * STREAM_THREADS + thread_index());
    Quad blank;
    UNROLL(i, 4) blank.word[i] = FLOAT_MINUS_INFINITY;
    u32* row = args.scratch + (group_y() * params.scratch_stride + params.transformed_offset);
    if (token < params.columns) store_quad(row + token, blank);
    if (token == 0) notes_of(args)[NOTE_BAD_MAP] = 0;
}
