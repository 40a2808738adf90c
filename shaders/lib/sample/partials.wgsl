// A sampled row's scratch begins with 16-byte records: its kept prefix, then one for each tile.

#import load/row

// The end of a prefix of the ranking: every key above `key`, and `key` itself before a column.
struct Prefix {
    key: u32,
    end_column: u32,
}

const WHOLE_ROW = Prefix(KEY_WORST_INFINITY + 1u, NONE);

fn is_in_prefix(prefix: Prefix, key: u32, column: u32) -> bool {
    return key > prefix.key - u32(column < prefix.end_column);
}

fn prefix_record() -> u32 {
    return row.scratch / 4u;
}

fn tile_record(tile: u32) -> u32 {
    return prefix_record() + 1u + tile;
}

// The runs' second best keys follow their maxima, at a multiple of the largest tile's runs.
fn seconds_at() -> u32 {
    let runs = divide_up(row.length, LARGEST_TILE) * (LARGEST_TILE / (8u * RUN_OCTETS));
    return maxima_at() + runs;
}

fn load_prefix() -> Prefix {
    let record = scratch_quad(4u * prefix_record());
    return Prefix(record.x, record.y);
}

#if TILE_VALUES
// A row has at most 512 tiles, and so two for each thread. A tile past the row gives zeros. With
// no loop or branch, these loads are in flight with the slot's.
fn own_tile_records() -> array<vec4<u32>, 2> {
    var records: array<vec4<u32>, 2>;
#unroll step 2
    let tile = thread + step * THREADS;
    let is_in_row = tile * TILE_VALUES < row.length;
    let record = scratch_quad(4u * tile_record(select(0u, tile, is_in_row)));
    records[step] = select(vec4(0u), record, is_in_row);
#endunroll
    return records;
}
#endif
