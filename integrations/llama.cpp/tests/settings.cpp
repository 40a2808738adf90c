// What make_sampler() refuses.

#include <cmath>

#include "engine.h"

static std::string refusal(Change change) {
    return refusal_of([&] { ours(settings_with(change)); });
}

void test_settings() {
    using S = Stage;
    CHECK(refusal(nullptr).empty());
    CHECK(mentions(
        refusal(WITH(s.typ_p = 0.5, s.samplers = {S::typical_p, S::top_k})), "default order"));
    CHECK(refusal(WITH(s.samplers = {S::typical_p, S::top_k})).empty());
    CHECK(mentions(
        refusal(WITH(s.dry_multiplier = 1, s.samplers = {S::top_k, S::dry})), "DRY before"));
    CHECK(mentions(refusal(WITH(s.dry_multiplier = 1, s.dry_penalty_last_n = -1)), "n_ctx"));
    CHECK(mentions(refusal(WITH(s.mirostat = 3)), "mirostat"));
    CHECK(mentions(refusal(WITH(s.xtc_probability = NAN)), "xtc_probability"));

    CHECK(mentions(refusal(WITH(s.samplers = {S::top_p, S::temperature, S::min_p})), "between"));
    CHECK(mentions(refusal(WITH(s.samplers = {S::min_p, S::top_p, S::top_k})), "before top-k"));
    CHECK(mentions(refusal(WITH(s.samplers = {S::top_p, S::top_p})), "twice"));
    CHECK(mentions(
        refusal(WITH(s.samplers = {S::top_k, S::penalties}, s.penalty_freq = 1)), "penalties"));
    CHECK(refusal(WITH(s.samplers = {S::top_k, S::penalties})).empty());

    CHECK(mentions(refusal(WITH(s.penalty_last_n = -1, s.penalty_freq = 1)), "n_ctx"));
    CHECK(refusal(WITH(s.penalty_last_n = -1)).empty());
    CHECK(mentions(refusal(WITH(s.n_probs = 257)), "n_probs"));
    CHECK(mentions(refusal(WITH(s.penalty_repeat = 0)), "repetition"));
    CHECK(mentions(refusal(WITH(s.temp = NAN)), "temperature"));
    CHECK(mentions(refusal(WITH(s.top_p = NAN)), "top"));
    CHECK(mentions(refusal(WITH(s.min_p = NAN)), "min"));
    CHECK(mentions(refusal(WITH(s.logit_bias = {{5, INFINITY}})), "bias"));

    CHECK(mentions(refusal_of([] { make_sampler(nullptr, {}); }), "vocab"));
    CHECK(mentions(refusal_of([] { last_draw(theirs({}).get()); }), "make_sampler"));
    std::puts("ok: refused settings");
}
