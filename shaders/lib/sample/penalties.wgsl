// One workgroup applies bias, penalties and the minimum to a tile, of one octet a thread.
//
// The tokens that they touch are dealt out evenly, since real histories crowd into low ids. Each
// gets a mark and its adjusted key, in scratch, which has room for every column. No other token is
// written. The bounds on what is read are those of `token_counts.wgsl`.

#import sample/token_counts
#import workgroup/reduce_scan
#import base/scratch

const TILE_RUNS = THREADS / RUN_OCTETS;

var<workgroup> run_marks: array<u32, TILE_RUNS>;
// How many marks the earlier runs have.
var<workgroup> run_ranks: array<u32, TILE_RUNS>;

// The place in the tile of the mark that has `rank` marks before it.
fn marked_place(rank: u32) -> u32 {
    var run = 0u;
    for (var step = TILE_RUNS / 2u; step > 0u; step /= 2u) {
        run += select(0u, step, run_ranks[run + step] <= rank);
    }
    let marks = run_marks[run];
    let wanted = rank - run_ranks[run];
    var bit = 0u;
#unroll i 5
    const step = 16u >> i;
    bit += select(0u, step, countOneBits(marks << (32u - bit - step)) <= wanted);
#endunroll
    return 32u * run + bit;
}

// The bias is sorted by token, with one token's amounts in list order.
fn biased(logit: u32, token: u32) -> u32 {
    var entry = first_entry_from(token, params.stop_capacity, 2u, request.bias_count);
    var sum = logit;
    for (; entry < request.bias_count && bias_token(entry) == token; entry++) {
        let amount = bias_amount(entry);
        if (!is_finite(amount)) {
            return FLOAT_SIGN | FLOAT_INFINITY;
        }
        sum = select(sum, float_add(sum, amount), is_finite(sum));
    }
    return sum;
}

fn penalised(logit: u32, count: u32) -> u32 {
    let repetition = own_slot.header.repetition;
    let divided = float_divide(logit, repetition);
    let repeated = select(float_multiply(logit, repetition), divided, logit < FLOAT_SIGN);
    let for_frequency = float_multiply(own_slot.header.frequency, bitcast<u32>(f32(count)));
    let amount = float_add(for_frequency, own_slot.header.presence);
    return select(repeated, float_subtract(repeated, amount), count != 0u);
}

// The token's touch gives way to its key.
fn patch_token(place: u32) {
    let token = tile_first + place;
    var logit = key_bits(vec4(load_bits(token))).x;
    let touched = atomicLoad(&touches[place]);
    // A NaN stays one under a ban, so that its row is still flagged.
    let is_number = (logit & ~FLOAT_SIGN) <= FLOAT_INFINITY;
    if (touched >= HAS_BIAS && is_number) {
        logit = biased(logit, token);
    }
    let is_banned = ((touched & STOPS_TOO_SOON) != 0u) & (atomicLoad(&has_other_token) != 0u);
    logit = select(logit, FLOAT_SIGN | FLOAT_INFINITY, is_banned & is_number);
    if (touched % STOPS_TOO_SOON != 0u && is_finite(logit)) {
        logit = penalised(logit, touched % IN_PROMPT);
    }
    let key = keys_of(vec4(logit)).x;
    scratch[patch_place(token)] = key;
    atomicStore(&touches[place], key);
}

// For a tile that starts inside the row. Returns the marks of this thread's octet.
fn patch_tile(tile: u32) -> u32 {
    tile_first = tile * TILE;
    tile_size = min(row.length - tile_first, TILE);
    var own_marks = 0u;
    var marks = 0u;
    if ((request.refusal == 0u) & asks_for(FLAG_ADJUSTS)) {
        count_touches();
#unroll i 8
        own_marks |= min(atomicLoad(&touches[8u * thread + i]), 1u) << i;
#endunroll
        marks = quad_add(own_marks << (thread % RUN_OCTETS * 8u));
        let ranks = workgroup_scan(countOneBits(own_marks));
        if (thread % RUN_OCTETS == 0u) {
            run_marks[thread / RUN_OCTETS] = marks;
            run_ranks[thread / RUN_OCTETS] = ranks.before;
        }
        workgroupBarrier();
        for (var rank = thread; rank < ranks.total; rank += THREADS) {
            patch_token(marked_place(rank));
        }
    }
    if (thread % RUN_OCTETS == 0u && 8u * thread < tile_size) {
        scratch[row.scratch + params.marks_offset + tile * TILE_RUNS + thread / RUN_OCTETS] = marks;
    }
    return own_marks;
}

// Reads a tile and patches it, for a kernel that needs its keys at once.
fn load_and_patch_tile(tile: u32) -> TileKeys {
    let octet = tile_octet(tile, 0u);
    let raw = fetch_octet(octet);
    let marks = patch_tile(tile) & (allowed_bits(raw.changes) >> (8u * octet % 32u));
    var keys = decode_octet(raw, octet);
    workgroupBarrier();
    if (marks != 0u) {
#unroll i 8
        let patched = atomicLoad(&touches[8u * thread + i]);
        keys[i / 4u][i % 4u] = select(keys[i / 4u][i % 4u], patched, (marks & (1u << i)) != 0u);
#endunroll
    }
    return TileKeys(keys);
}
