// Compacts the keys of a source that pass a threshold into the candidates: chunks go to
// `candidate_keys`, and columns to `candidate_columns`. Nothing is written past CAPACITY.
//
// Order costs a scan and two barriers a round. So with `any_order` it is kept only under a
// threshold with ties, which go to the lower columns. Otherwise each thread claims its slots as it
// comes.

#import workgroup/compact
#import select/source

var<workgroup> exchanged: array<u32, THREADS>;

// Turns a bit for each key of a round, a byte for each step, into the bits of the SPAN consecutive
// octets from `SPAN × thread`. A barrier must come between two calls.
fn striped_to_blocked(bits: u32) -> u32 {
    if (SPAN == 1u) {
        return bits;
    }
    exchanged[thread] = bits;
    workgroupBarrier();
    let first = SPAN * thread;
    var blocked = 0u;
#unroll i SPAN
    blocked |= ((exchanged[first % THREADS + i] >> (first / THREADS * 8u)) & 0xFFu) << (8u * i);
#endunroll
    return blocked;
}

fn flag_round(input: Input, source: Source, first: u32, threshold: Threshold) -> Flags {
    let keys = round_of(input, source, first);
    var flags = Flags(0u);
#unroll step SPAN
    if (has_step(source, first, step)) {
        flags |= flag_octet(keys[step], threshold, 8u * step);
    }
#endunroll
    return flags;
}

fn blocked_flags(striped: Flags, threshold: Threshold) -> Flags {
    var flags = Flags(striped_to_blocked(striped.x), 0u);
    if (as_uniform(threshold.ties != 0u)) {
        workgroupBarrier();
        flags.y = striped_to_blocked(striped.y);
    }
    return flags;
}

// The bytes of `selected` stand for octets that lie `gap` apart.
fn scatter(source: Source, first_octet: u32, gap: u32, selected: u32, first_slot: u32) {
    var slot = first_slot;
    for (var bits = selected; (bits != 0u) & (slot < CAPACITY); bits &= bits - 1u) {
        let bit = firstTrailingBit(bits);
        let found = 8u * source_place(source, first_octet + bit / 8u * gap) + bit % 8u;
        if (reads_maxima(source)) {
            candidate_keys[slot] = found;
        } else {
            candidate_columns[slot] = found;
        }
        slot++;
    }
}

fn collect_in_any_order(input: Input, source: Source, key: u32) -> u32 {
    var first = 0u;
    loop {
        let selected = flag_round(input, source, first, Threshold(key, 0u)).x;
        if (selected != 0u) {
            scatter(source, first + thread, THREADS, selected, claim(countOneBits(selected)));
        }
        continuing {
            first += round_octets(source);
            break if !has_round(source, first);
        }
    }
    return finish_claims();
}

// Returns how many passed. It may give up once that is over `most`.
fn collect(input: Input, source: Source, threshold: Threshold, most: u32, any_order: bool) -> u32 {
    if (as_uniform(any_order && threshold.ties == 0u)) {
        return collect_in_any_order(input, source, threshold.key);
    }
    var counted = vec2(0u);
    var first = 0u;
    // In naga's HLSL, `continuing` cannot see a `let` of the loop.
    var gives_up = false;
    loop {
        let flags = blocked_flags(flag_round(input, source, first, threshold), threshold);
        let placement = scan_flags(flags, threshold, counted);
        counted = placement.counted;
        gives_up = selected_count(counted, threshold) > most;
        let selected = select(placement.selected, 0u, gives_up);
        scatter(source, first + SPAN * thread, 1u, selected, placement.first_slot);
        continuing {
            first += round_octets(source);
            break if as_uniform(gives_up | !has_round(source, first));
        }
    }
    workgroupBarrier();
    return selected_count(counted, threshold);
}
