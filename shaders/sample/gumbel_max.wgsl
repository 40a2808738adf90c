// Races the kept tokens of a tile, and writes the standing to the tile's record. Only tokens
// inside the row can run: padding is never kept.
//
// A filter mostly leaves a tile few tokens. Then the run maxima lead to them, and each gets a
// thread. A tile has no more runs than threads, and no more tokens than that are listed.

#import sample/gumbel_max
#import sample/route
#import base/scratch

#if HAS_CUTOFF
const TILE_RUNS = TILE / (8u * RUN_OCTETS);

var<workgroup> reaching_runs: array<u32, TILE_RUNS>;
var<workgroup> kept_tokens: array<u32, THREADS>;
var<workgroup> kept_found: atomic<u32>;

// Lists the tile's kept tokens and counts them, or gives over THREADS if they may be too many.
fn list_kept(tile: u32, prefix: Prefix, own_maximum: u32) -> u32 {
    let reaches = (thread < TILE_RUNS) & (own_maximum >= prefix.key);
    if (thread == 0u) {
        atomicStore(&kept_found, 0u);
    }
    let scan = workgroup_scan(u32(reaches));
    if (scan.total > THREADS / 2u) {
        return NONE;
    }
    if (reaches) {
        reaching_runs[scan.before] = tile * TILE_RUNS + thread;
    }
    workgroupBarrier();
    for (var place = thread; place < scan.total * RUN_OCTETS; place += THREADS) {
        let octet = reaching_runs[place / RUN_OCTETS] * RUN_OCTETS + place % RUN_OCTETS;
        let keys = load_octet(octet);
        var kept = 0u;
#unroll i 8
        kept |= u32(is_in_prefix(prefix, keys[i / 4u][i % 4u], 8u * octet + i)) << i;
#endunroll
        for (; kept != 0u; kept &= kept - 1u) {
            let slot = atomicAdd(&kept_found, 1u);
            if (slot < THREADS) {
                kept_tokens[slot] = 8u * octet + firstTrailingBit(kept);
            }
        }
    }
    workgroupBarrier();
    return atomicLoad(&kept_found);
}
#endif

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    open_route();
    let tile = invocation.group.x;
    var prefix = WHOLE_ROW;
    var few = NONE;
    var field = Field();
#if HAS_CUTOFF
    prefix = load_prefix();
    let own_run = tile * TILE_RUNS + thread % TILE_RUNS;
    let own_maximum = scratch_word(maxima_at() + own_run);
    let saw_nan = scratch[tile_record(tile)].y;
    if (route < ROUTE_PREFIX) {
        return;
    }
    if ((route == ROUTE_PREFIX) & (tile < tile_count())) {
        few = list_kept(tile, prefix, own_maximum);
    }
    if (few <= THREADS) {
        field.tally = saw_nan * NAN_TALLY;
        if (thread < few) {
            field = Field(1u, kept_tokens[thread], field.tally + 1u);
        }
    }
#else
    // Without filters, even a refused row races, so that its loads need not wait for its slot.
    if (is_padding(own_slot.index)) {
        return;
    }
#endif
    if (few > THREADS) {
        field = screen_tile(tile, prefix);
    }
    let standing = workgroup_standing(run_field(tile, field));
    if (thread == 0u) {
        scratch[tile_record(tile)] = standing;
    }
}
