// What the launches before the survey note of a row, for those that have no argument to see it: the
// last quad of its scratch, and a list that ends there. The plan leaves room for the list.
#pragma once

#include "../base/layout.h"

// Not 0 if its row map or its token map is bad, or else the shards that it was joined from.
constexpr u32 NOTE_BAD_MAP = 0, NOTED_BAD_SHARDS = NONE;
// In a tree, how many drafts lead to it, up to one too many. They are the list.
constexpr u32 NOTE_DEPTH = 1;
// For rejection sampling, its draft, or NONE to draw plainly. Its probabilities are the list.
constexpr u32 NOTE_DRAFT = 2;

// Those of the workgroup's row.
DEVICE u32* notes_of(const Arguments& args) {
    u32 stride = args.params.scratch_stride;
    return in_global(args.scratch) + group_y() * stride + (stride - 4);
}
