// One workgroup takes the token before a draft step, and puts its embedding in scratch. In round 0
// that is the caller's first token. Later it is the best of the tiles that `draft/markov_score`
// wrote.
//
// A bad slot, or a first token outside the embeddings, makes every token NONE. Token 0 stands in
// for such a token.

#include "../lib/sample/draft_noise.h"

template <bool SHARES_NOISE> DEVICE void draft_markov_pick(const Arguments& args) {
    const Params& params = args.params;
    Workgroup group(STREAM_THREADS);
    u32 token = args.first_token ? load_uniform(args.first_token) : params.given_token;
    u32 faults = (token < params.embedding_rows ? 0 : STATUS_BAD_TOKEN)
        | (SHARES_NOISE && has_bad_slot(args) ? STATUS_BAD_SETTINGS : 0);
    if (params.round > 0) {
        auto* winners =
            reinterpret_cast<const Drafted<SHARES_NOISE>*>(args.scratch + params.candidates_offset);
        u32 tiles = divide_up(params.columns, args.constants.tile_values);
        Drafted<SHARES_NOISE> best = {};
        for (u32 tile = group.thread; tile < tiles; tile += LOADS_A_TURN * STREAM_THREADS) {
            best = best.or_better(winners[tile]);
            UNROLL(i, LOADS_A_TURN - 1) {
                best = best.or_better(winners[lesser(tile + (i + 1) * STREAM_THREADS, tiles - 1)]);
            }
            loads_first<LOADS_A_TURN>();
        }
        token = best.best_in(group).token();
        if (group.thread == 0) args.tokens[params.round - 1] = faults == 0 ? token : NONE;
    } else if (group.thread == 0) {
        *args.status = faults;
    }
    const u8* row =
        args.embeddings + 2 * params.row_units * (token < params.embedding_rows ? token : 0);
    for (u32 column = group.thread; column < params.width; column += STREAM_THREADS) {
        const u8* block = row + column / 32 * 34;
        float value = static_cast<signed char>(block[2 + column % 32]);
        args.scratch[column] = bits_of(float_of(widen_f16(load_half(block))) * value);
    }
}
