// Lists the keys of a source that pass a cut: runs in `list_keys`, and columns in `list_columns`.
// Nothing is written past CAPACITY.
//
// Order costs a scan and two barriers a round. So with ANY_ORDER it is kept only under a cut with
// ties, which go to the lower columns. Otherwise each thread claims its slots as it comes.

#import select/source
#import workgroup/compact

var<workgroup> dealt_bits: array<u32, THREADS>;

// Turns a bit for each key of a round, a byte for each step, into the bits of the SPAN consecutive
// octets from `SPAN × thread`. A barrier must come between two calls.
fn deal_in_order(bits: u32) -> u32 {
    if (SPAN == 1u) {
        return bits;
    }
    dealt_bits[thread] = bits;
    workgroupBarrier();
    let first = SPAN * thread;
    var dealt = 0u;
#unroll i SPAN
    dealt |= ((dealt_bits[first % THREADS + i] >> (first / THREADS * 8u)) & 0xFFu) << (8u * i);
#endunroll
    return dealt;
}

fn mark_round(source: Source, first: u32, cut: Cut) -> Marks {
    let keys = round_of(source, first);
    var marks = Marks(0u);
#unroll step SPAN
    if (has_step(source, first, step)) {
        marks |= mark_octet(keys[step], cut, 8u * step);
    }
#endunroll
    return marks;
}

fn deal_marks(marks: Marks, cut: Cut) -> Marks {
    var dealt = Marks(deal_in_order(marks.x), 0u);
    if (cut.ties != 0u) {
        workgroupBarrier();
        dealt.y = deal_in_order(marks.y);
    }
    return dealt;
}

// The bytes of `chosen` stand for octets that lie `gap` apart.
fn list_chosen(source: Source, first_octet: u32, gap: u32, chosen: u32, first_slot: u32) {
    var slot = first_slot;
    for (var bits = chosen; (bits != 0u) & (slot < CAPACITY); bits &= bits - 1u) {
        let bit = firstTrailingBit(bits);
        let found = 8u * source_place(source, first_octet + bit / 8u * gap) + bit % 8u;
        if (reads_maxima(source)) {
            list_keys[slot] = found;
        } else {
            list_columns[slot] = found;
        }
        slot++;
    }
}

fn compact_in_any_order(source: Source, key: u32) -> u32 {
    var first = 0u;
    loop {
        let chosen = mark_round(source, first, Cut(key, 0u)).x;
        if (chosen != 0u) {
            list_chosen(source, first + thread, THREADS, chosen, claim(countOneBits(chosen)));
        }
        continuing {
            first += round_octets(source);
            break if !has_round(source, first);
        }
    }
    return finish_claims();
}

// Returns how many passed. It may give up once that is over `most`.
fn compact(source: Source, cut: Cut, most: u32) -> u32 {
    if (ANY_ORDER && cut.ties == 0u) {
        return compact_in_any_order(source, cut.key);
    }
    var counted = vec2(0u);
    var first = 0u;
    loop {
        let placement = place_marks(deal_marks(mark_round(source, first, cut), cut), cut, counted);
        counted = placement.counted;
        let gives_up = chosen_count(counted, cut) > most;
        let chosen = select(placement.chosen, 0u, gives_up);
        list_chosen(source, first + SPAN * thread, 1u, chosen, placement.first_slot);
        continuing {
            first += round_octets(source);
            break if gives_up | !has_round(source, first);
        }
    }
    workgroupBarrier();
    return chosen_count(counted, cut);
}
