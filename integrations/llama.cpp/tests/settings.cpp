// What make_sampler() refuses.

#include <cmath>

#include "engine.h"

static std::string refusal(Change change) {
    return refusal_of([&] { ours(settings_with(change)); });
}

void test_settings() {
    using S = Stage;
    CHECK(refusal(nullptr).empty());
    CHECK(mentions(refusal(WITH(s.min_keep = 2)), "min_keep"));
    CHECK(refusal(WITH(s.min_keep = 1)).empty());
    CHECK(refusal(WITH(s.min_keep = 2, s.temp = 0)).empty());
    CHECK(refusal(WITH(s.min_keep = 2, s.top_p = 1, s.min_p = 0)).empty());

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
