// A workgroup lists the chunks whose records may matter, in any order, and then reads only those.
// With more than LISTED_CHUNKS it reads the whole row instead.
//
// A barrier must come between reading one list and starting the next.

#import workgroup/reduce_scan
#import select/cutoff
#import select/records

var<workgroup> listed_chunks: array<u32, LISTED_CHUNKS>;

struct Chunks {
    count: u32,
    // How many there are to read.
    octets: u32,
}

// `flags` has a bit for each of this thread's records in a round.
fn list_chunks(first: u32, flags: u32) {
    if (flags != 0u) {
        var slot = claim(countOneBits(flags));
        for (var bits = flags; (bits != 0u) & (slot < LISTED_CHUNKS); bits &= bits - 1u) {
            listed_chunks[slot] = chunk_of(first, firstTrailingBit(bits));
            slot++;
        }
    }
}

fn are_listed(chunks: Chunks) -> bool {
    return (LONG_ROWS == 0u) | (chunks.count <= LISTED_CHUNKS);
}

fn finish_list(row: Row) -> Chunks {
    let count = finish_claims();
    let is_listed = are_listed(Chunks(count, 0u));
    return Chunks(count, select((row.length + 7u) / 8u, count * CHUNK_OCTETS, is_listed));
}

// The chunks that may hold a token that a cutoff keeps. A maximum stands at its quad's first
// column.
fn chunks_within(row: Row, cutoff: Cutoff) -> Chunks {
    for (var first = 0u; first < record_quads(row); first += ROUND_QUADS) {
        let maxima = load_record_round(row, maxima_of(row), first);
        var flags = 0u;
#unroll step RECORD_SPAN
        let column = 32u * chunk_of(first, 4u * step);
#unroll i 4
        flags |= u32(keeps(cutoff, maxima[step][i], column)) << (4u * step + i);
#endunroll
#endunroll
        list_chunks(first, flags);
    }
    return finish_list(row);
}

// For a place among the chunks' octets.
fn listed_octet(chunks: Chunks, place: u32) -> u32 {
    let chunk = listed_chunks[min(place / CHUNK_OCTETS, LISTED_CHUNKS - 1u)];
    return select(place, chunk * CHUNK_OCTETS + place % CHUNK_OCTETS, are_listed(chunks));
}

// A thread's way through the chunks' octets, with the next one in flight.
struct Walk {
    place: u32,
    octet: u32,
    raw: RawOctet,
}

fn walk_at(row: Row, chunks: Chunks, place: u32) -> Walk {
    const PAST_EVERY_ROW = 0x10000000u;
    let octet = select(PAST_EVERY_ROW, listed_octet(chunks, place), place < chunks.octets);
    return Walk(place, octet, fetch_octet(row, octet));
}

fn start_walk(row: Row, chunks: Chunks) -> Walk {
    return walk_at(row, chunks, thread);
}

// Gives the keys of the octet that it leaves.
fn walk_on(row: Row, chunks: Chunks, walk: ptr<function, Walk>) -> Octet {
    let left = *walk;
    *walk = walk_at(row, chunks, left.place + THREADS);
    return decode_octet(row, left.raw, left.octet);
}

// A bit for each key that a cutoff keeps.
fn kept_bits(cutoff: Cutoff, keys: Octet, octet: u32) -> u32 {
    var bits = 0u;
#unroll i 8
    bits |= u32(keeps(cutoff, keys[i / 4u][i % 4u], 8u * octet + i)) << i;
#endunroll
    return bits;
}

// Indexing would move the keys out of their registers.
fn key_at(keys: Octet, place: u32) -> u32 {
    let four = select(keys[0], keys[1], (place & 4u) != 0u);
    let two = select(four.xy, four.zw, (place & 2u) != 0u);
    return select(two.x, two.y, (place & 1u) != 0u);
}
