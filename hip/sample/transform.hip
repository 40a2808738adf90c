// Scales, caps and guides a tile of a row's logits, and leaves them in scratch as f32, where the
// sampler's other launches read them. A row that asks for none of that is only widened.
// It also follows the row map and the token map, and notes a bad one.
//
// Scratch has room for every token, and the unconditional logits have the others' shape. A map's
// entry is checked against the logits' rows, or against the vocabulary.

#include "../lib/load/row.h"
#include "../lib/sample/slot.h"
#include "../lib/softmax/transform.h"

DEVICE u32 guided(u32 logit, u32 other, u32 scale) {
    if (is_finite(logit) && is_finite(other)) {
        return float_add(other, float_multiply(scale, float_subtract(logit, other)));
    }
    return key_of(other) == KEY_NAN ? other : logit;
}

// A token that is no longer the −inf of `sample/blank` has another column.
DEVICE void store_at_token(const Arguments& args, u32* tokens, u32 column, u32 logit) {
    u32 token = args.token_map[column];
    bool is_bad = token >= args.params.columns;
    if (!is_bad && logit != FLOAT_MINUS_INFINITY)
        is_bad = global_swap(tokens + token, logit) != FLOAT_MINUS_INFINITY;
    if (is_bad) global_add(notes_of(args) + NOTE_BAD_MAP, 1u);
}

template <bool ROW_MAP, bool TOKEN_MAP> DEVICE void sample_transform(const Arguments& args) {
    constexpr u32 TURNS = TRANSFORM_TILE / STREAM_THREADS;
    const Params& params = args.params;
    u32 batch_row = params.first_row + group_y();
    u32 source = ROW_MAP ? load_uniform(args.row_map + batch_row) : group_y();
    bool has_logits = !ROW_MAP || source < params.logit_rows;
    Row row = open_columns(args, source, 0, TOKEN_MAP ? params.logit_columns : params.columns);
    Row other_row = row;
    if (args.unconditional) other_row.values = args.unconditional + (row.values - args.logits);
    u32 first = group_x() * TRANSFORM_TILE + thread_index(), own[TURNS] = {}, others[TURNS] = {};
    if (ROW_MAP && first == 0) {
        u32* note = notes_of(args) + NOTE_BAD_MAP;
        if constexpr (TOKEN_MAP) {
            global_add(note, u32(!has_logits));
        } else {
            *note = !has_logits;
        }
    }
    if (group_x() * TRANSFORM_TILE >= row.length) return;
    if (has_logits) {
        UNROLL(i, TURNS) own[i] = row.own_bits(lesser(first + i * STREAM_THREADS, row.length - 1));
        UNROLL(i, TURNS)
            others[i] = other_row.own_bits(lesser(first + i * STREAM_THREADS, row.length - 1));
    }

    u32* tokens = args.scratch + (group_y() * params.scratch_stride + params.transformed_offset);
    Slot slot = slot_at(args, slot_of(args, batch_row));
    bool transforms = load_uniform(slot.words + SLOT_FLAGS) & FLAG_TRANSFORMS;
    Transform transform = {slot.extra(EXTRA_LOGIT_SCALE), slot.extra(EXTRA_SOFT_CAP),
        slot.has_order(ORDER_SCALE_FIRST)};
    u32 guidance = slot.extra(EXTRA_GUIDANCE_SCALE);
    KEEP_ROLLED
    for (u32 column = first; column < lesser(first + TRANSFORM_TILE, row.length);
        column += STREAM_THREADS) {
        u32 logit = row.widen(own[0]);
        if (transforms) logit = transform(logit);
        if (transforms && guidance != FLOAT_ONE)
            logit = guided(logit, transform(row.widen(others[0])), guidance);
        if constexpr (TOKEN_MAP) {
            store_at_token(args, tokens, column, logit);
        } else {
            tokens[column] = logit;
        }
        UNROLL(i, TURNS - 1) own[i] = own[i + 1], others[i] = others[i + 1];
    }
}
