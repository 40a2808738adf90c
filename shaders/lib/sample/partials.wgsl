// What each tile of a long row leaves at the start of its scratch: a quad with its `Summary`, and
// one with its sum of exponentials. A row has at most 512 tiles, and so two for each thread.

#import sample/survey

const PARTIAL_WORDS = 8u;

fn summary_at(row: Row, tile: u32) -> u32 {
    return row.scratch + PARTIAL_WORDS * tile;
}

fn exp_sum_at(row: Row, tile: u32) -> u32 {
    return summary_at(row, tile) + 4u;
}

#if LONG_ROWS
// With no loop or branch, these loads are in flight with the slot's.
fn own_tile_summaries(row: Row) -> Summary {
    var own = Summary();
#unroll step 2
    let tile = thread + step * THREADS;
    let is_in_row = tile * TILE_VALUES < row.length;
    let loaded = scratch_quad(summary_at(row, select(0u, tile, is_in_row)));
    let words = select(vec4(0u), loaded, is_in_row);
    own = merge_summaries(own, Summary(words.x, words.y, words.z));
#endunroll
    return own;
}
#endif
