// What the sampler's dispatches leave for later ones. A row's scratch begins with 16 bytes for its
// cutoff, and then 16 for each tile's partial result.

#import base/scratch
#import workgroup/subgroup
#import load/row
#import softmax/filters

// It counts quads.
fn partial_at(row: Row, tile: u32) -> u32 {
    return row.scratch / 4u + 1u + tile;
}

fn load_cutoff(row: Row) -> Cutoff {
    let words = scratch_quad(4u * (row.scratch / 4u));
    return Cutoff(words.x, words.y);
}

#if SCRATCH_QUADS
fn store_cutoff(row: Row, cutoff: Cutoff) {
    scratch[row.scratch / 4u] = vec4(cutoff.key, cutoff.end_column, 0u, 0u);
}
#endif

#if TILE_VALUES
// A row has at most 512 tiles, and so two for each thread. A tile past the row gives zeros. With
// no loop or branch, these loads are in flight with the slot's.
fn own_partials(row: Row) -> array<vec4<u32>, 2> {
    var partials: array<vec4<u32>, 2>;
#unroll step 2
    let tile = thread + step * THREADS;
    let is_in_row = tile * TILE_VALUES < row.length;
    let words = scratch_quad(4u * partial_at(row, select(0u, tile, is_in_row)));
    partials[step] = select(vec4(0u), words, is_in_row);
#endunroll
    return partials;
}
#else
// A short row has no tiles. This is a thread's share of its best key, and of whether it has a NaN.
fn own_summary(row: Row) -> vec2<u32> {
    var summary = vec2(0u);
    for (var octet = thread; 8u * octet < row.length; octet += THREADS) {
        let keys = load_octet(row, octet);
        summary = max(summary, vec2(octet_max(keys), u32(octet_has_nan(keys))));
    }
    return summary;
}
#endif
