// A row's request, read from its slot, and the route that it takes through the sampler.
//
// Every dispatch derives the same route from the same words. No word is used as an address, and
// top-k is clamped to the row, so garbage in a slot stays in bounds.

#import row
#import score
#import noise

@group(0) @binding(4) var<storage, read_write> slots: array<u32>;

// No token: the slot is bad, or needs more than was promised.
const ROUTE_REFUSED = 0u;
// A small top-k: one workgroup lists the candidates and draws.
const ROUTE_SHORTLIST = 1u;
// Any other filter: find where the kept prefix ends, then race.
const ROUTE_PREFIX = 2u;
// No filter: race the whole row.
const ROUTE_RACE = 3u;

struct Request {
    route: u32,
    refusal: u32,
    greedy: bool,
    scale: Scale,
    // From 1 to the row's length, or 0 for an empty row.
    top_k: u32,
    has_top_p: bool,
    top_p: u32,
    min_p_reach: u32,
    noise: Noise,
}

var<private> request: Request;

fn slot_word(word: u32) -> u32 {
    return slots[params.slots_at + row.index * SLOT_WORDS + word];
}

fn open_request() {
    let flags = slot_word(SLOT_FLAGS);
    let scale = Scale(slot_word(SLOT_SCALE_MANTISSA), slot_word(SLOT_SCALE_SHIFT));
    let greedy = (flags & FLAG_GREEDY) != 0u;
    let has_top_p = (flags & FLAG_TOP_P) != 0u;
    let asked_k = slot_word(SLOT_TOP_K);
    let top_k = min(select(asked_k, 1u, greedy), row.length);
    let reach = slot_word(SLOT_MIN_P_REACH);
    let seed = Wide(slot_word(SLOT_SEED_LOW), slot_word(SLOT_SEED_HIGH));
    let noise = Noise(seed, slot_word(SLOT_STREAM), slot_word(SLOT_POSITION));

    let tagged = (flags & ~(FLAG_GREEDY | FLAG_TOP_P)) == SLOT_TAG;
    let scaled = scale.mantissa >= 0x80000000u
        && scale.shift >= MIN_SCALE_SHIFT
        && scale.shift <= MAX_SCALE_SHIFT;
    let filtered = !greedy && (top_k < row.length || has_top_p || reach != 0xFFFFFFFFu);

    var route = select(ROUTE_RACE, ROUTE_PREFIX, filtered);
    if (HAS_SHORTLIST == 1u && top_k <= SHORTLIST_MAX_K) {
        route = ROUTE_SHORTLIST;
    }
    var refusal = 0u;
    if (top_k > params.promised_top_k || (HAS_SHORTLIST == 0u && filtered)) {
        refusal = STATUS_BROKEN_PROMISE;
    }
    if (!(tagged && scaled && asked_k != 0u)) {
        refusal = STATUS_BAD_SETTINGS;
    }
    route = select(route, ROUTE_REFUSED, refusal != 0u);
    request = Request(
        route, refusal, greedy, scale, top_k, has_top_p, slot_word(SLOT_TOP_P), reach, noise,
    );
}

// The end of a prefix of the ranking: every key above `key`, and `key` itself up to a column.
struct Prefix {
    key: u32,
    last_column: u32,
}

const WHOLE_ROW = Prefix(KEY_WORST_INFINITY + 1u, NONE);

// The row's scratch begins with 16-byte records: its prefix, then one for each tile.
fn prefix_record() -> u32 {
    return row.scratch / 4u;
}

fn tile_record(tile: u32) -> u32 {
    return prefix_record() + 1u + tile;
}
