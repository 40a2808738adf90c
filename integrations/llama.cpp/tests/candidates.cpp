// The sampler on made-up arrays of candidates.

#include <algorithm>
#include <cmath>
#include <set>

#include "engine.h"

namespace {

// Its first `count` tokens are equally likely, and the rest are masked.
Row flat_row(int count = 1000) {
    Row row(llama_vocab_n_tokens(vocab), -INFINITY);
    std::fill_n(row.begin(), count, 1);
    return row;
}

Settings unfiltered() { return settings_with(WITH(s.samplers = {Stage::penalties})); }

Tokens draws(llama_sampler* sampler, int count = 6) {
    Tokens tokens;
    for (int i = 0; i < count; i++) tokens.push_back(Candidates(flat_row()).draw(sampler));
    return tokens;
}

void noise() {
    Settings settings = unfiltered();
    auto sampler = ours(settings);
    Tokens first = draws(sampler.get());
    CHECK(std::set(first.begin(), first.end()).size() == first.size());
    CHECK(draws(ours(settings).get()) == first);
    llama_sampler_reset(sampler.get());
    accept(sampler.get(), {1, 2, 3});
    CHECK(draws(sampler.get()) == first);
    settings.seed++;
    CHECK(draws(ours(settings).get()) != first);

    settings.seed = LLAMA_DEFAULT_SEED;
    sampler = ours(settings);
    first = draws(sampler.get());
    CHECK(draws(ours(settings).get()) != first);
    llama_sampler_reset(sampler.get());
    CHECK(draws(sampler.get()) != first);
}

void clone_and_reset() {
    Settings settings = unfiltered();
    settings.penalty_present = 100;
    auto sampler = ours(settings);
    accept(sampler.get(), {0, 1, 2});
    draws(sampler.get(), 2);
    llama_sampler_ptr clone(llama_sampler_clone(sampler.get()));
    Tokens next = draws(sampler.get());

    llama_sampler_reset(sampler.get());
    accept(sampler.get(), {1, 2, 3});
    CHECK(Candidates(flat_row(4)).draw(sampler.get()) == 0);
    sampler.reset();
    CHECK(draws(clone.get()) == next);
    CHECK(Candidates(flat_row(4)).draw(clone.get()) == 3);
}

void edge_of_the_window() {
    Settings settings = settings_with(WITH(s.temp = 0, s.penalty_freq = 1, s.penalty_last_n = 3));
    for (auto make : {ours, theirs}) {
        auto sampler = make(settings);
        accept(sampler.get(), {3, 2, 1, 0});
        CHECK(Candidates(flat_row(4)).draw(sampler.get()) == 3);
    }
}

void other_layouts() {
    Row row = flat_row();
    for (int i = 0; i < 1000; i++) row[i] = std::sin(i);
    Settings settings = settings_with(WITH(s.logit_bias = {{999, 1}}, s.penalty_freq = 1));
    auto whole = ours(settings), reversed = ours(settings), cut = ours(settings);
    for (int step = 0; step < 8; step++) {
        llama_token token = Candidates(row).draw(whole.get());
        Candidates backwards(row), sorted(row);
        std::reverse(backwards.data.begin(), backwards.data.end());
        CHECK(backwards.draw(reversed.get()) == token);
        CHECK(backwards.array.size == row.size() && backwards.data[0].id == int(row.size() - 1));
        llama_sampler_apply(llama_sampler_ptr(llama_sampler_init_top_k(1000)).get(), &sorted.array);
        CHECK(sorted.draw(cut.get()) == token);
        for (auto* sampler : {whole.get(), reversed.get(), cut.get()}) accept(sampler, {token});
    }

    // The row of the draw before must leave no trace.
    Candidates one(row);
    one.data[0] = {2000, -50, 0}, one.array.size = 1;
    CHECK(one.draw(whole.get()) == 2000);
}

void drawn_outside_n_probs() {
    Settings settings = unfiltered();
    settings.n_probs = 2;
    Candidates candidates(flat_row());
    CHECK(candidates.draw(ours(settings).get()) == draws(ours(unfiltered()).get())[0]);
    CHECK(candidates.array.size == 3 && candidates.array.selected == 2 && candidates.array.sorted);
    CHECK(std::abs(candidates.data[2].p - 1e-3) < 1e-6);
    CHECK(std::abs(candidates.data[2].logit - 1) < 1e-4);
}

void failures() {
    auto sampler = ours(unfiltered());
    CHECK(Candidates(flat_row(0)).draw(sampler.get()) == LLAMA_TOKEN_NULL);
    CHECK(mentions(last_draw(sampler.get()).error, "masked") && mentions(logged, "masked"));

    Candidates foreign(flat_row());
    foreign.data[5].id = 1 << 20;
    CHECK(foreign.draw(sampler.get()) == LLAMA_TOKEN_NULL);
    CHECK(mentions(last_draw(sampler.get()).error, "1048576"));

    llama_token_data_array none = {nullptr, 0, 0, false};
    llama_sampler_apply(sampler.get(), &none);
    CHECK(none.selected == -1);

    CHECK(draws(sampler.get()) == draws(ours(unfiltered()).get()));
    CHECK(last_draw(sampler.get()).error.empty());
}

}  // namespace

void test_candidates() {
    noise();
    clone_and_reset();
    edge_of_the_window();
    other_layouts();
    drawn_outside_n_probs();
    failures();
    std::puts("ok: noise, accept, reset, clone, other layouts and failures");
}
