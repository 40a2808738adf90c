// Scales, caps and guides a tile of a row's logits, and leaves them in scratch as f32, where the
// sampler's other dispatches read them. A row that asks for none of that is only widened.
//
// Scratch has room for every column, and the unconditional logits have the others' shape.

#import workgroup/subgroup
#import load/row
#import softmax/transform
#import sample/slot

const_assert TILE_VALUES == 2u * THREADS;

fn guided(logit: u32, other: u32, scale: u32) -> u32 {
    if (is_finite(logit) & is_finite(other)) {
        return float_add(other, float_multiply(scale, float_subtract(logit, other)));
    }
    return select(logit, other, (other & ~FLOAT_SIGN) > FLOAT_INFINITY);
}

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    let first = invocation.group.x * TILE_VALUES + thread;
    if (first >= row.length) {
        return;
    }
    let columns = min(first + vec2(0u, THREADS), vec2(row.length - 1u));
    var own = vec4(0u);
    var others = vec4(0u);
#unroll i 2
    own[i] = load_bits(row, columns[i]);
    if (params.unconditional_at != NONE) {
        let element = params.unconditional_at + row.index * params.stride + columns[i];
        others[i] = element_in(unconditional[element / PER_WORD], element);
    }
#endunroll
    own = key_bits(own);
    others = key_bits(others);

    let slot = open_slot(params.first_row + row.index);
    let scale = extra(slot, EXTRA_LOGIT_SCALE);
    let transform =
        open_transform(scale, extra(slot, EXTRA_SOFT_CAP), has_order(slot, ORDER_SCALE_FIRST));
    let guidance = extra(slot, EXTRA_GUIDANCE_SCALE);
    for (var column = first; column < min(first + TILE_VALUES, row.length); column += THREADS) {
        var logit = own.x;
        if ((slot.header.flags & FLAG_TRANSFORMS) != 0u) {
            logit = transformed(transform, logit);
            if (((slot.header.flags & FLAG_GUIDED) != 0u) & (guidance != FLOAT_ONE)) {
                logit = guided(logit, transformed(transform, others.x), guidance);
            }
        }
        scratch[row.scratch + params.transformed_offset + column] = logit;
        own.x = own.y;
        others.x = others.y;
    }
}
