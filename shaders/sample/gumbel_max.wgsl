// Gumbel-max over the kept tokens of a tile, whose best draw becomes its partial result. Only
// tokens inside the row can win: padding is never kept.
//
// A filter mostly leaves a tile few tokens. Then the chunk maxima lead to them, and each gets a
// thread. A tile has no more chunks than threads, and no more tokens than that are listed.

#import sample/gumbel_max
#import sample/partials

#if HAS_CUTOFF
#import select/chunk_max

var<workgroup> reaching_chunks: array<u32, TILE_CHUNKS>;
var<workgroup> kept_tokens: array<u32, THREADS>;
var<workgroup> kept_found: atomic<u32>;

// Lists the tile's kept tokens and counts them, or gives over THREADS if they may be too many.
fn list_kept(row: Row, tile: u32, cutoff: Cutoff, own_maximum: u32) -> u32 {
    let reaches = (thread < TILE_CHUNKS) & (own_maximum >= cutoff.key);
    if (thread == 0u) {
        atomicStore(&kept_found, 0u);
    }
    let scan = workgroup_scan(u32(reaches));
    if (scan.total > THREADS / 2u) {
        return NONE;
    }
    if (reaches) {
        reaching_chunks[scan.before] = tile * TILE_CHUNKS + thread;
    }
    workgroupBarrier();
    for (var place = thread; place < scan.total * CHUNK_OCTETS; place += THREADS) {
        let octet = reaching_chunks[place / CHUNK_OCTETS] * CHUNK_OCTETS + place % CHUNK_OCTETS;
        let keys = load_octet(row, octet);
        var kept = 0u;
#unroll i 8
        kept |= u32(keeps(cutoff, keys[i / 4u][i % 4u], 8u * octet + i)) << i;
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
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    let request = open_request(row);
    let route = route_of(request);
    let tile = invocation.group.x;
    var cutoff = KEEP_ALL;
    var few = NONE;
    var contenders = Contenders();
#if HAS_CUTOFF
    cutoff = load_cutoff(row);
    let own_chunk = tile * TILE_CHUNKS + thread % TILE_CHUNKS;
    let own_maximum = scratch_word(maxima_at(row) + own_chunk);
    let saw_nan = scratch[partial_at(row, tile)].y;
    if (route < ROUTE_CUTOFF) {
        return;
    }
    if ((route == ROUTE_CUTOFF) & (tile < tile_count(row))) {
        few = list_kept(row, tile, cutoff, own_maximum);
    }
    if (few <= THREADS) {
        contenders.count = saw_nan * SAW_NAN;
        if (thread < few) {
            contenders = Contenders(1u, kept_tokens[thread], contenders.count + 1u);
        }
    }
#else
    // Without filters, even a refused row is drawn, so that its loads need not wait for its slot.
    if (is_padding(request.slot.index)) {
        return;
    }
#endif
    if (few > THREADS) {
        contenders = find_contenders(request, tile, cutoff);
    }
    let best = workgroup_best_draw(draw_contenders(request, tile, contenders));
    if (thread == 0u) {
        scratch[partial_at(row, tile)] = best;
    }
}
