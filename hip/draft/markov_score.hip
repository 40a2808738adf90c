// One draft step on a tile of the vocabulary: each token's logit plus its row of weights times the
// last token's embedding. Only the tile's best rank and its column go to scratch, after the
// embedding. Odd steps take the tiles backwards, to start with the weights that are in the cache.
//
// A column past the row is read as the last one and ranks as padding. Scratch has room for every
// tile of the largest vocabulary.

#include "../lib/matvec/product.h"
#include "../lib/sample/draft_noise.h"

DEVICE float draft_logit(const Arguments& args, u32 column) {
    u32 at = args.params.round * args.params.stride + column;
    if (args.constants.element == ELEMENT_F32) {
        return reinterpret_cast<const float*>(args.logits)[at];
    }
    u32 bits = load_half(args.logits + 2 * at);
    return float_of(args.constants.element == ELEMENT_F16 ? widen_f16(bits) : bits << 16);
}

template <bool SHARES_NOISE> DEVICE void draft_markov_score(const Arguments& args) {
    using Markov = Product<FORMAT_Q8_0, MARKOV_LANES, 1>;
    static_assert(Markov::WORDS == MARKOV_WORDS);
    u32 columns = args.params.columns, lane = thread_index() % MARKOV_LANES;
    u32 last_tile = (columns - 1) / Markov::ROWS;
    u32 tile = args.params.round % 2 == 1 ? last_tile - group_x() : group_x();
    u32 first = tile * Markov::ROWS + thread_index() / MARKOV_LANES * 4;
    // Each logical warp's first four lanes take a column each.
    float logit = draft_logit(args, lesser(first + lane % 4, columns - 1));
    Sums<1> products = Markov::run(
        args, first, columns, Vectors{args.scratch, ELEMENT_F32, 0, 1, args.params.width / 4});
    float product = 0;
    UNROLL(i, 4) {
        u32 bits = shuffle(bits_of(products.token[0].at[i]), lane_index() | (MARKOV_LANES - 1));
        if (lane == i) product = float_of(bits);
    }
    bool counts = lane < 4 && first + lane < columns;
    u32 key = counts ? key_of(bits_of(logit + product)) : KEY_PADDING;
    Workgroup group(MATVEC_THREADS);
    auto best = Drafted<SHARES_NOISE>::of(args, key, first + lane).best_in(group);
    auto* winners =
        reinterpret_cast<Drafted<SHARES_NOISE>*>(args.scratch + args.params.candidates_offset);
    if (thread_index() == 0) winners[tile] = best;
}
