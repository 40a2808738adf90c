// The tokens that are still kept: a range of the ranking, which one workgroup measures.
//
// Up to SMALL_K of them are held, for `samplers/held`. More are read from the chunks
// that may have them. The bounds are those of `select/chunk_list`, and a list is written only as far
// as it has room.

#import softmax/cutoff_search
#import softmax/real
#import softmax/wide_sums
#import sample/routes

// Added to a bar on the distance, so that a probability which equals its bar passes.
const SLACK = 64u;
// Above every column.
const MIDDLE = 0x100000u;

struct Range {
    // Its first token. The column may be lower, if no token lies between.
    top: u32,
    first_column: u32,
    cutoff: Cutoff,
    // NONE until it is measured.
    count: u32,
    // 0 until it is measured from this top and at this scale.
    mass: Wide,
    // The sum of the masses times the distances.
    weighted: Wide,
}

struct Kept {
    range: Range,
    scale: Scale,
    // How many tokens `by_rank` has, if the range is among them, or else 0.
    held: u32,
    // How many llama.cpp would have in its list, which holds banned tokens until a filter drops them.
    candidates: u32,
    // Whether it starts at the row's best token.
    is_prefix: bool,
}

// The tokens up to a cutoff, by rank or by how near their distance is to a centre.
struct Test {
    // NONE for the ranking.
    centre: u32,
    cutoff: Cutoff,
}

const EVERY_PLACE = Cutoff(1u, NONE);

fn up_to_distance(distance: u32) -> Test {
    return Test(0u, Cutoff(~min(distance, NONE - 1u), NONE));
}

// What stands for a token's key and column in a test. Equal logits go outwards from the centre, so
// that those which pass are neighbours in the ranking.
fn place_of(centre: u32, distance: u32, token: vec2<u32>) -> vec2<u32> {
    let is_ahead = distance < centre;
    let gap = select(distance - centre, centre - distance, is_ahead);
    let turn = select(MIDDLE + token.y, MIDDLE - 1u - token.y, is_ahead);
    return select(vec2(~min(gap, NONE - 1u), turn), token, centre == NONE);
}

fn is_ahead_of(range: Range, token: vec2<u32>) -> bool {
    return keeps(Cutoff(range.top, range.first_column), token.x, token.y);
}

fn is_in_range(range: Range, token: vec2<u32>) -> bool {
    return keeps(range.cutoff, token.x, token.y) & !is_ahead_of(range, token);
}

// Whether this thread's held token is in the range.
fn holds_own(kept: Kept) -> bool {
    return (thread < kept.held) & is_in_range(kept.range, by_rank[thread]);
}

// A thread's way through the range, as far as a cutoff.
struct Tour {
    chunks: Chunks,
    walk: Walk,
    cutoff: Cutoff,
}

// Up to eight neighbouring tokens, with a bit for each that is in the range.
struct Stop {
    keys: Octet,
    first_column: u32,
    bits: u32,
}

fn distance_in(kept: Kept, key: u32) -> u32 {
    return distance_below(score_of(kept.scale, kept.range.top), score_of(kept.scale, key));
}

fn start_tour(kept: Kept, bound: Cutoff) -> Tour {
    let cutoff = stricter_cutoff(kept.range.cutoff, bound);
    let chunks = chunks_within(opened.row, cutoff);
    return Tour(chunks, start_walk(opened.row, chunks), cutoff);
}

fn goes_on(tour: Tour) -> bool {
    return tour.walk.place < tour.chunks.octets;
}

fn next_stop(kept: Kept, tour: ptr<function, Tour>) -> Stop {
    var walk = (*tour).walk;
    let octet = walk.octet;
    let keys = walk_on(opened.row, (*tour).chunks, &walk);
    (*tour).walk = walk;
    let ahead = kept_bits(Cutoff(kept.range.top, kept.range.first_column), keys, octet);
    return Stop(keys, 8u * octet, kept_bits((*tour).cutoff, keys, octet) & ~ahead);
}

// The range from the first token that passes a test to the last, with the totals of those that pass.
// One must. They are left in `listed_tokens`, if they fit.
fn measure(kept: Kept, test: Test) -> Range {
    var bound = KEEP_ALL;
    if (as_uniform(test.centre == NONE)) {
        bound = test.cutoff;
    } else if (as_uniform(test.centre == 0u)) {
        let limit = select(~test.cutoff.key, NONE, test.cutoff.key == EVERY_PLACE.key);
        bound.key = lowest_keys_within(kept.scale, kept.range.top, vec2(limit)).x;
    }
    let top_score = score_of(kept.scale, kept.range.top);
    var mass = Wide(0u);
    var weighted = Wide(0u);
    // Both are larger for a token that is nearer their end.
    var first = Wide(0u);
    var last = Wide(0u);
    for (var tour = start_tour(kept, bound); goes_on(tour);) {
        let stop = next_stop(kept, &tour);
#unroll i 8
        if ((stop.bits & (1u << i)) != 0u) {
            let token = vec2(stop.keys[i / 4u][i % 4u], stop.first_column + i);
            let distance = distance_below(top_score, score_of(kept.scale, token.x));
            let place = place_of(test.centre, distance, token);
            if (keeps(test.cutoff, place.x, place.y)) {
                listed_tokens[min(claim(1u), LISTED_TOKENS)] = token;
                mass = wide_add(mass, mass_at(distance));
                weighted = wide_add(weighted, weighted_mass(distance));
                let order = Wide(~token.y, token.x);
                first = select(first, order, wide_less(first, order));
                last = select(last, ~order, wide_less(last, ~order));
            }
        }
#endunroll
    }
    let count = finish_claims();
    let sums = workgroup_add_wides(mass, weighted);
    let keys = workgroup_max_pair(vec2(first.y, last.y));
    let columns =
        workgroup_max_pair(select(vec2(0u), vec2(first.x, last.x), vec2(first.y, last.y) == keys));
    return Range(keys.x, ~columns.x, Cutoff(~keys.y, columns.y + 1u), count, sums[0], sums[1]);
}

// The surprise of its best token. Any other's is that and its distance.
fn least_surprise(range: Range) -> u32 {
    return saturating_subtract(fixed_log2(range.mass), 40u * ONE);
}

// The distance of a token whose surprise is the entropy.
fn mean_distance(range: Range) -> u32 {
    return fixed(float_divide(scaled_float(range.weighted, 0), scaled_float(range.mass, 0)));
}

// One more than the furthest distance at which a token has no more surprise than this, or 0.
fn past_reach(range: Range, surprise: u32) -> u32 {
    let past = saturating_subtract(surprise + SLACK + 1u, least_surprise(range));
    return select(past, NONE, surprise == NONE);
}
