// One workgroup checks every shard's record of a row against the others, and against its own slot.
//
// The host has checked that the gathered records are all there.
#pragma once

#include "print.h"
#include "tiling.h"

// A shard's record of the workgroup's row.
DEVICE const u32* sent_by(const Arguments& args, u32 shard) {
    const Params& params = args.params;
    u32 batch_row = params.first_row + group_y();
    return in_global(args.gathered) + (shard * params.batch_rows + batch_row) * params.record_words;
}

struct Gathered {
    // The status of a row that the records cannot serve, or 0.
    u32 fault;
    // Those of any shard, but for SAYS_SUMS, which all must have.
    u32 flags;

    // Not a shard that has only stop tokens, which another's tokens ban.
    DEVICE bool counts(const u32* sent) const {
        return (flags & ~sent[SENT_FLAGS] & SAYS_OTHER) == 0;
    }
};

DEVICE Gathered open_gathered(Workgroup& group, const Request& request) {
    const Arguments& args = request.args;
    const u32* sent = sent_by(args, own_shard(args));
    u32 settings = sent[SENT_SETTINGS], differs = sent[SENT_LISTS] ^ sent_by(args, 0)[SENT_LISTS];
    u32 said = sent[SENT_REFUSAL] << 16 | (sent[SENT_FLAGS] ^ SAYS_SUMS);
    differs |= note_ranges(args, sent);
    differs |= settings ^ settings_print(group, request);
    bool is_bad = are_bad_shards(group, args, differs != 0);
    u32 all = group.bitwise_or(said), refusal = all >> 16;
    refusal &= refusal & STATUS_BAD_MAP ? STATUS_BAD_MAP : STATUS_HISTORY_FULL;
    return {parked(is_bad ? STATUS_BAD_SHARDS : refusal), parked((all & 0xFFFF) ^ SAYS_SUMS)};
}
