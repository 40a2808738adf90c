// One workgroup takes the token before a draft step, and puts its embedding in scratch. In round 0
// that is the caller's first token. Later it is the best of the tiles that `draft/markov_score`
// wrote.
//
// A first token outside the embeddings makes every token NONE, and token 0 stands in for it.

#include "../lib/base/layout.h"
#include "../lib/workgroup/reduce_scan.h"

DEVICE void draft_markov_pick(const Arguments& args) {
    const Params& params = args.params;
    Workgroup group(STREAM_THREADS);
    u32 token = args.first_token ? load_uniform(args.first_token) : params.given_token;
    bool is_valid = token < params.embedding_rows;
    if (params.round > 0) {
        const u64* winners = reinterpret_cast<const u64*>(args.scratch + params.candidates_offset);
        u32 tiles = divide_up(params.columns, args.constants.tile_values);
        u64 best = 0;
        for (u32 tile = group.thread; tile < tiles; tile += LOADS_A_TURN * STREAM_THREADS) {
            best = greater(best, winners[tile]);
            UNROLL(i, LOADS_A_TURN - 1) {
                best = greater(best, winners[lesser(tile + (i + 1) * STREAM_THREADS, tiles - 1)]);
            }
            loads_first<LOADS_A_TURN>();
        }
        token = ~u32(group.max(best));
        if (group.thread == 0) args.tokens[params.round - 1] = is_valid ? token : NONE;
    } else if (group.thread == 0) {
        *args.status = is_valid ? 0 : STATUS_BAD_TOKEN;
    }
    const u8* row =
        args.embeddings + 2 * params.row_units * (token < params.embedding_rows ? token : 0);
    for (u32 column = group.thread; column < params.width; column += STREAM_THREADS) {
        const u8* block = row + column / 32 * 34;
        float value = static_cast<signed char>(block[2 + column % 32]);
        args.scratch[column] = bits_of(float_of(widen_f16(load_half(block))) * value);
    }
}
