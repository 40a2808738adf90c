// Scales, caps and guides a tile of a row's logits, and leaves them in scratch as f32, where the
// sampler's other dispatches read them. A row that asks for none of that is only widened.
// It also follows the row map and the token map, and notes a bad one.
//
// Scratch has room for every token, and the unconditional logits have the others' shape. A map's
// entry is checked against the logits' rows, or against the vocabulary.

#import workgroup/subgroup
#import load/row
#import softmax/transform
#import sample/notes
#import sample/slot

const_assert TILE_VALUES == 2u * THREADS;

fn guided(logit: u32, other: u32, scale: u32) -> u32 {
    if (is_finite(logit) & is_finite(other)) {
        return float_add(other, float_multiply(scale, float_subtract(logit, other)));
    }
    return select(logit, other, (other & ~FLOAT_SIGN) > FLOAT_INFINITY);
}

#if TOKEN_MAP
// A token that is no longer the −inf of `sample/blank` has another column.
fn store_logit(row: Row, column: u32, logit: u32) {
    const BLANK = FLOAT_SIGN | FLOAT_INFINITY;
    let token = token_map[params.token_map_at + column];
    var is_bad = token >= params.columns;
    if (!is_bad & (logit != BLANK)) {
        let place = row.scratch + params.transformed_offset + token;
        is_bad = atomicExchange(&scratch[place], logit) != BLANK;
    }
    if (is_bad) {
        atomicOr(&scratch[notes_at(params.first_row + row.index) + NOTE_BAD_MAP], 1u);
    }
}
#else
fn store_logit(row: Row, column: u32, logit: u32) {
    scratch[row.scratch + params.transformed_offset + column] = logit;
}
#endif

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    var row = open_row(invocation.group.y);
    let first = invocation.group.x * TILE_VALUES + thread;
    var source = row.index;
    var has_logits = true;
#if ROW_MAP
    source = row_map[params.row_map_at + params.first_row + row.index];
    has_logits = source < params.logit_rows;
    row.first = params.logits_at + source * params.stride;
    if (first == 0u) {
        let note = notes_at(params.first_row + row.index) + NOTE_BAD_MAP;
#if TOKEN_MAP
        atomicOr(&scratch[note], u32(!has_logits));
#else
        scratch[note] = u32(!has_logits);
#endif
    }
#endif
#if TOKEN_MAP
    row.length = params.logit_columns;
#endif
    if (first >= row.length) {
        return;
    }
    let columns = min(first + vec2(0u, THREADS), vec2(row.length - 1u));
    var own = vec4(0u);
    var others = vec4(0u);
    if (has_logits) {
#unroll i 2
        own[i] = load_bits(row, columns[i]);
        if (params.unconditional_at != NONE) {
            let element = params.unconditional_at + source * params.stride + columns[i];
            others[i] = element_in(unconditional[element / PER_WORD], element);
        }
#endunroll
    }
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
        store_logit(row, column, logit);
        own.x = own.y;
        others.x = others.y;
    }
}
