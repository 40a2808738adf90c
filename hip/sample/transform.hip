// Scales, caps and guides a tile of a row's logits, and leaves them in scratch as f32, where the
// sampler's other launches read them. A row that asks for none of that is only widened.
//
// Scratch has room for every column, and the unconditional logits have the others' shape.

#include "../lib/load/row.h"
#include "../lib/sample/slot.h"
#include "../lib/softmax/transform.h"

DEVICE u32 guided(u32 logit, u32 other, u32 scale) {
    if (is_finite(logit) && is_finite(other)) {
        return float_add(other, float_multiply(scale, float_subtract(logit, other)));
    }
    return key_of(other) == KEY_NAN ? other : logit;
}

DEVICE void sample_transform(const Arguments& args) {
    constexpr u32 TURNS = TRANSFORM_TILE / STREAM_THREADS;
    Row row = open_columns(args, group_y(), 0, args.params.columns), other_row = row;
    if (args.unconditional) other_row.values = args.unconditional + (row.values - args.logits);
    u32 first = group_x() * TRANSFORM_TILE + thread_index(), own[TURNS], others[TURNS];
    if (group_x() * TRANSFORM_TILE >= row.length) return;
    UNROLL(i, TURNS) own[i] = row.own_bits(lesser(first + i * STREAM_THREADS, row.length - 1));
    UNROLL(i, TURNS)
        others[i] = other_row.own_bits(lesser(first + i * STREAM_THREADS, row.length - 1));

    Slot slot = slot_at(args, slot_of(args, args.params.first_row + row.index));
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
        row.scratch[args.params.transformed_offset + column] = logit;
        UNROLL(i, TURNS - 1) own[i] = own[i + 1], others[i] = others[i + 1];
    }
}
