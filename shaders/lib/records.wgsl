// A sampled row's scratch begins with 16-byte records: its kept prefix, then one for each tile.

#import row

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

fn load_prefix() -> Prefix {
    let record = scratch_quad(4u * prefix_record());
    return Prefix(record.x, record.y);
}
