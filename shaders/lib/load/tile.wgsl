// A tile is the part of a row that one workgroup streams: OCTETS octets for each thread.

#import base/fixed
#import workgroup/subgroup
#import load/row

const TILE = 8u * OCTETS * THREADS;
const TILE_CHUNKS = TILE / (8u * CHUNK_OCTETS);

alias TileKeys = array<Octet, OCTETS>;

fn tile_count(row: Row) -> u32 {
    return divide_up(row.length, TILE);
}

// In a large batch, a row of `Grid::SharedTiles` has only so many workgroups. Few are then started
// for nothing when rows are far shorter than their buffer.
fn grid_stride() -> u32 {
    return max(MOST_STREAM_GROUPS / params.part_rows, 1u);
}

// Striped: neighbouring threads take neighbouring octets, so loads coalesce.
fn tile_octet(tile: u32, step: u32) -> u32 {
    return (tile * OCTETS + step) * THREADS + thread;
}

fn load_tile(row: Row, tile: u32) -> TileKeys {
    var raw: array<RawOctet, OCTETS>;
    var keys: TileKeys;
#unroll step OCTETS
    raw[step] = fetch_octet(row, tile_octet(tile, step));
#endunroll
#unroll step OCTETS
    keys[step] = decode_octet(row, raw[step], tile_octet(tile, step));
#endunroll
    return keys;
}

fn thread_max(keys: TileKeys) -> u32 {
    var top = KEY_PADDING;
#unroll step OCTETS
    top = max(top, octet_max(keys[step]));
#endunroll
    return top;
}
