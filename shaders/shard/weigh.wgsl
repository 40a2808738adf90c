// Counts and weighs a tile of a shard, by how many of the front's tokens each token is ahead of. The
// sums are exact integers, so their order does not matter.
//
// A row that `shard/probe` refused has no front, and is not read. A sum is of pieces under 2²¹, from at
// most 2,048 tokens of a tile, and then from the 768 tiles that the shards can have.

#import workgroup/reduce_scan
#import base/scratch
#import load/tile
#import select/cutoff
#import softmax/mass
#import softmax/score
#import shard/parts
#import shard/probed

var<workgroup> front: array<vec2<u32>, LONGEST_FRONT + 1u>;
// A count, and the two pieces of a token's mass.
var<workgroup> sums: array<atomic<u32>, SUM_WORDS>;

fn add_tokens(passed: u32, own: vec3<u32>) {
#unroll i 3
    atomicAdd(&sums[4u * passed + i], own[i]);
#endunroll
}

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    let probed = row.scratch + params.bins_offset;
    let head = scratch_quad(probed);
    let count = min(head[PROBED_COUNT], LONGEST_FRONT);
    if (as_uniform(count == 0u)) {
        return;
    }
    let octet = tile_octet(invocation.group.x, 0u);
    let keys = load_octet(row, octet);
    let reach = scratch_word(probed + PROBED_REACH);
    atomicStore(&sums[thread], 0u);
    if (thread <= count) {
        let at = probed + PROBED_TOKENS + 2u * min(thread, count - 1u);
        // No token is ahead of the one that follows the last.
        front[thread] = select(vec2(NONE, 0u), vec2(scratch_word(at), scratch_word(at + 1u)), thread < count);
    }
    workgroupBarrier();

    let scale = Scale(head[PROBED_SCALE], head[PROBED_SCALE + 1u]);
    let top_score = score_of(scale, head[PROBED_TOP]);
    // Most tokens are behind the whole front.
    var behind = vec3(0u);
#unroll i 8
    let key = keys[i / 4u][i % 4u];
    let distance = distance_below(top_score, score_of(scale, key));
    let pieces = mass_pieces(select(Wide(0u), mass_at(distance), distance <= reach));
    let own = select(vec3(0u), vec3(1u, pieces.xy), key > KEY_WORST_INFINITY);
    var passed = 0u;
    while (keeps(Cutoff(front[passed].x, front[passed].y), key, params.token_base + 8u * octet + i)) {
        passed++;
    }
    if (passed == 0u) {
        behind += own;
    } else {
        add_tokens(passed, own);
    }
#endunroll
    add_tokens(0u, behind);
    workgroupBarrier();

    let first = thread / 4u * 4u;
    let mass = join_pieces(vec3(atomicLoad(&sums[first + 1u]), atomicLoad(&sums[first + 2u]), 0u));
    let words = vec4(atomicLoad(&sums[first]), mass_pieces(mass));
    let pair = select(words.xy, words.zw, (thread & 2u) != 0u);
    let word = select(pair.x, pair.y, (thread & 1u) != 0u);
    if (word != 0u) {
        let at = params.record_at + row.index * params.record_words + sums_offset();
        atomicAdd(&record[at + thread], word);
    }
}
