// What scoring's two launches share. Each tile leaves its sum of exponentials in two words, and
// then a count for each named token.
#pragma once

#include "../load/row.h"
#include "transform.h"

static_assert(MAX_SCORED == STREAM_THREADS);

struct ScoredRow {
    const Arguments& args;
    Row row = open_columns(args, group_y(), 0, args.params.columns);
    u32 named = args.params.k;
    u32 tile_words = 2 + named;

    // Of this thread's named token, among the ids and the results.
    DEVICE u32 place() const { return row.index * named + thread_index(); }

    template <u32 OCTETS> DEVICE Keys<OCTETS> transformed(Keys<OCTETS> keys) const {
        const Params& params = args.params;
        if (params.logit_scale == FLOAT_ONE && is_zero(params.soft_cap)) return keys;
        Transform transform = {params.logit_scale, params.soft_cap, params.scale_first};
        // Each turn moves the keys down one, as indexing would take them out of their registers.
        KEEP_ROLLED
        for (u32 turn = 0; turn < 8 * OCTETS; turn++) {
            u32 key = transformed(transform, keys.octet[0][0]);
            UNROLL(i, 8 * OCTETS - 1)
                keys.octet[i / 8][i % 8] = keys.octet[(i + 1) / 8][(i + 1) % 8];
            keys.octet[OCTETS - 1][7] = key;
        }
        return keys;
    }

    DEVICE u32 key(u32 column) const {
        const Params& params = args.params;
        return transformed(
            {params.logit_scale, params.soft_cap, params.scale_first}, row.key(column));
    }

    static DEVICE u32 transformed(const Transform& transform, u32 key) {
        return key <= KEY_WORST_INFINITY ? key : key_of(transform(key_float(key)));
    }
};
