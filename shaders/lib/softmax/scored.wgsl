// What scoring's two dispatches share. Each tile leaves its sum of exponentials in two words, and
// then a count for each named token.

#import workgroup/subgroup
#import load/row
#import softmax/transform

const_assert MAX_SCORED == THREADS;

fn scored_tile_words() -> u32 {
    return 2u + params.k;
}

// For a thread below the count of named tokens.
fn named_id(row: Row) -> u32 {
    return ids[params.ids_at + row.index * params.k + thread];
}

fn asked_transform() -> Transform {
    return open_transform(params.logit_scale, params.soft_cap, params.scale_first != 0u);
}

fn scored_key(transform: Transform, key: u32) -> u32 {
    if (TRANSFORMS_HERE == 0u || key <= KEY_WORST_INFINITY) {
        return key;
    }
    return keys_of(vec4(transformed(transform, key_float(key)))).x;
}
