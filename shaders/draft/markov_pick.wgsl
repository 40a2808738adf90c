// One workgroup takes the token before a draft step, and puts its embedding in scratch. In round 0
// that is the caller's first token. Later it is the best of the tiles that `draft/markov_score`
// wrote.
//
// A bad slot, or a first token outside the embeddings, makes every token NONE. Token 0 stands in for
// such a token.

#import workgroup/reduce_scan
#import sample/draft_noise

fn best_of_tiles() -> u32 {
    var best = Drafted();
    for (var tile = thread; tile * TILE_VALUES < params.columns; tile += THREADS) {
        best = better_draft(best, scratch[(params.scratch_at + params.candidates_offset) / 4u + tile].xyz);
#if LOADS_AHEAD
#unroll i 3
        tile = min(tile + THREADS, (params.columns - 1u) / TILE_VALUES);
        best = better_draft(best, scratch[(params.scratch_at + params.candidates_offset) / 4u + tile].xyz);
#endunroll
#endif
    }
    var is_best = best.y == workgroup_max(best.y);
#if SHARES_NOISE
    is_best &= best.x == workgroup_max(select(0u, best.x, is_best));
#endif
    return ~workgroup_max(select(0u, ~best.z, is_best));
}

// The place counts two bytes.
fn embedding_half(at: u32) -> u32 {
    return (embeddings[at / 2u] >> (at % 2u * 16u)) & 0xFFFFu;
}

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    start_workgroup();
    var token = params.given_token;
    if (params.first_token_at != NONE) {
        token = first_token[params.first_token_at];
    }
    let faults = select(STATUS_BAD_TOKEN, 0u, token < params.embedding_rows)
        | select(0u, STATUS_BAD_SETTINGS, has_bad_slot());
    if (params.round > 0u) {
        token = best_of_tiles();
        if (thread == 0u) {
            tokens[params.tokens_at + params.round - 1u] = select(NONE, token, faults == 0u);
        }
    } else if (thread == 0u) {
        status[params.statuses_at] = faults;
    }
    let row = select(0u, token, token < params.embedding_rows);
    for (var quad = thread; 4u * quad < params.width; quad += THREADS) {
        let block = params.vectors_at + row * params.row_units + quad / 8u * 17u;
        let at = block + 1u + quad % 8u * 2u;
        let word = embedding_half(at) | (embedding_half(at + 1u) << 16u);
        let values = bitcast<vec4<i32>>(vec4(word) << vec4(24u, 16u, 8u, 0u)) >> vec4(24u);
        let embedding = unpack2x16float(embedding_half(block)).x * vec4<f32>(values);
        scratch[params.scratch_at / 4u + quad] = bitcast<vec4<u32>>(embedding);
    }
}
