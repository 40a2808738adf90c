// One workgroup finds a row's best k tokens above −inf from its chunks' records, and ranks them.
//
// The k-th best of some strided maxima is a cutoff that keeps at least k tokens, or all of them. It
// lists the chunks within it, and then the tokens. While either are too many, radix selection on
// key and column moves the cutoff up. So ties need no order, and the lists cannot overflow. A short
// row is in registers, so its tokens are listed from there first.

#import select/chunk_list

// Counting reads up to a quad's stride past the last token.
const COUNTING_STRIDE = 16u;

// As (key, column).
var<workgroup> listed_tokens: array<vec2<u32>, LISTED_TOKENS + COUNTING_STRIDE>;
var<workgroup> by_rank: array<vec2<u32>, SMALL_K>;
// As (bin, the count before it, the count through it).
var<workgroup> kth_bin: vec3<u32>;

// Keeps at least k tokens. With `count` of them listed, if they were asked for.
struct Best {
    cutoff: Cutoff,
    count: u32,
}

// Four maxima a thread, each of other chunks. Strides keep winners apart when they crowd together,
// as they do at low token ids.
fn strided_maxima(row: Row) -> vec4<u32> {
    var best = vec4(KEY_PADDING);
    for (var first = 0u; first < record_quads(row); first += ROUND_QUADS) {
        let maxima = load_record_round(row, maxima_of(row), first);
#unroll step RECORD_SPAN
        best = max(best, maxima[step]);
#endunroll
    }
    return best;
}

fn list_tokens(row: Row, chunks: Chunks, cutoff: Cutoff) -> u32 {
    for (var walk = start_walk(row, chunks); walk.place < chunks.octets;) {
        let octet = walk.octet;
        let keys = walk_on(row, chunks, &walk);
        var bits = kept_bits(cutoff, keys, octet);
        if (bits != 0u) {
            var slot = claim(countOneBits(bits));
            for (; (bits != 0u) & (slot < LISTED_TOKENS); bits &= bits - 1u) {
                let bit = firstTrailingBit(bits);
                listed_tokens[slot] = vec2(key_at(keys, bit), 8u * octet + bit);
                slot++;
            }
        }
    }
    return finish_claims();
}

// What a cutoff is moved up among: the chunks' tokens, or all the maxima.
struct Crowd {
    row: Row,
    chunks: Chunks,
    is_of_maxima: bool,
    cutoff: Cutoff,
}

fn count_crowd(crowd: Crowd, interval: Interval) {
    let row = crowd.row;
    let places = select(crowd.chunks.octets, (record_quads(row) + 1u) / 2u, crowd.is_of_maxima);
    for (var place = thread; place < places; place += THREADS) {
        var octet = place;
        var keys: Octet;
        if (crowd.is_of_maxima) {
            keys[0] = load_records(row, maxima_of(row), 2u * place);
            keys[1] = load_records(row, maxima_of(row), 2u * place + 1u);
        } else {
            octet = listed_octet(crowd.chunks, place);
            keys = load_octet(row, octet);
        }
#unroll i 8
        let key = keys[i / 4u][i % 4u];
        let column = select(8u * octet + i, 128u * (2u * place + i / 4u), crowd.is_of_maxima);
        if (holds(interval, key, column) & keeps(crowd.cutoff, key, column)) {
            atomicAdd(&bins[bin_of(interval, key, column)], 1u);
        }
#endunroll
    }
}

// A cutoff that keeps from k to `most` of a crowd of more than that. A pass drops eight bits. Four
// maxima can share a key and a column, so `most` is at least k + 3.
fn thin_out(crowd: Crowd, top: u32, k: u32, most: u32) -> Cutoff {
    var interval = Interval(crowd.cutoff.key, top, 0u, crowd.row.length - 1u);
    var found = vec3(0u);
    loop {
        count_crowd(crowd, interval);
        workgroupBarrier();
        let count = atomicExchange(&bins[thread], 0u);
        let before = found.y + workgroup_scan(count).before;
        if ((before < k) & (k <= before + count)) {
            kth_bin = vec3(thread, before, before + count);
        }
        workgroupBarrier();
        found = kth_bin;
        interval = part_of(interval, found.x);
        continuing {
            break if as_uniform(found.z <= most);
        }
    }
    interval.last |= select(0u, 127u, crowd.is_of_maxima);
    return stricter_cutoff(crowd.cutoff, through_interval(interval));
}

// What a thread has seen of a row.
struct Glimpse {
    // Each is of other tokens, and the row's best is among all the threads'.
    maxima: vec4<u32>,
#if !LONG_ROWS
    // Its share of a short row, striped.
    keys: array<Octet, SHORT_OCTETS>,
#endif
}

#if !LONG_ROWS
const SHORT_OCTETS = 4u;
const_assert SHORT_OCTETS * THREADS == LISTED_CHUNKS * CHUNK_OCTETS;

fn has_octets(row: Row, step: u32) -> bool {
    return (step == 0u) | (8u * step * THREADS < row.length);
}

fn glimpse_of(row: Row) -> Glimpse {
    var raw: array<RawOctet, SHORT_OCTETS>;
    var own = Glimpse();
#unroll step 4
    raw[step] = fetch_octet(row, step * THREADS + thread);
#endunroll
#unroll step 4
    if (has_octets(row, step)) {
        own.keys[step] = decode_octet(row, raw[step], step * THREADS + thread);
        own.maxima = max(own.maxima, max(own.keys[step][0], own.keys[step][1]));
    }
#endunroll
    return own;
}

fn list_glimpsed(row: Row, glimpse: Glimpse, lowest: u32) -> u32 {
    var bits = 0u;
#unroll step 4
    if (has_octets(row, step)) {
        bits |= flag_octet(glimpse.keys[step], Threshold(lowest - 1u, 0u), 8u * step).x;
    }
#endunroll
    if (bits != 0u) {
        for (var slot = claim(countOneBits(bits)); (bits != 0u) & (slot < LISTED_TOKENS); slot++) {
            let bit = firstTrailingBit(bits);
            let column = 8u * (bit / 8u * THREADS + thread) + bit % 8u;
            listed_tokens[slot] = vec2(load_key(row, column), column);
            bits &= bits - 1u;
        }
    }
    return finish_claims();
}
#else
fn glimpse_of(row: Row) -> Glimpse {
    return Glimpse(strided_maxima(row));
}
#endif

// It lists the tokens for a k of up to SMALL_K. The bins must be clear, and are left so.
fn find_best(row: Row, glimpse: Glimpse, k: u32) -> Best {
    let guess = select_among_maxima(glimpse.maxima, k, k + k / 8u + 6u);
    let lowest = guess.threshold.key + u32(guess.threshold.ties == 0u);
    let cutoff = Cutoff(max(lowest, KEEP_ALL.key), NONE);
    let most_tokens = min(2u * k + 64u, LISTED_TOKENS);
#if !LONG_ROWS
    let glimpsed = list_glimpsed(row, glimpse, cutoff.key);
    if (as_uniform(glimpsed <= most_tokens)) {
        return Best(cutoff, glimpsed);
    }
#endif
    var crowd = Crowd(row, Chunks(), true, cutoff);
    var count = 0u;
    loop {
        // Each spare chunk costs 32 values, and ranking is quadratic in the tokens.
        var most = min(2u * k + 32u, LISTED_CHUNKS);
        if (as_uniform(crowd.is_of_maxima)) {
            crowd.chunks = chunks_within(row, crowd.cutoff);
            count = crowd.chunks.count;
        } else {
            most = most_tokens;
            count = list_tokens(row, crowd.chunks, crowd.cutoff);
        }
        if (as_uniform((count > most) & (k + 3u <= most))) {
            crowd.cutoff = thin_out(crowd, guess.top, k, most);
        } else if (as_uniform(crowd.is_of_maxima & (k <= SMALL_K))) {
            crowd.is_of_maxima = false;
        } else {
            break;
        }
    }
    return Best(crowd.cutoff, count);
}

// Puts the best k of the listed tokens in `by_rank`, and returns how many there are. Four threads
// count those that are ahead of a token, so each rank is given once.
fn rank_listed(count: u32, k: u32) -> u32 {
    if (thread < COUNTING_STRIDE) {
        listed_tokens[count + thread] = vec2(KEY_PADDING, NONE);
    }
    workgroupBarrier();
    for (var first = 0u; as_uniform(first < count); first += THREADS / 4u) {
        let entry = first + thread / 4u;
        let own = listed_tokens[min(entry, count)];
        var ahead = 0u;
        if (entry < count) {
            for (var four = thread % 4u * 4u; four < count; four += COUNTING_STRIDE) {
#unroll i 4
                let other = listed_tokens[four + i];
                ahead += u32(other.x + u32(other.y < own.y) > own.x);
#endunroll
            }
        }
        let rank = quad_add(ahead);
        if ((entry < count) & (rank < k) & (thread % 4u == 0u)) {
            by_rank[rank] = own;
        }
    }
    workgroupBarrier();
    return min(count, k);
}
