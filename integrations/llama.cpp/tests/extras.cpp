// DRY, the further filters and the adaptive draws, held to llama.cpp's own samplers on real rows.

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "engine.h"

namespace {

using Shares = std::map<llama_token, float>;

Shares shares_of(const Candidates& candidates) {
    Shares shares;
    for (size_t i = 0; i < candidates.array.size; i++) {
        const llama_token_data& own = candidates.array.data[i];
        if (own.logit > -INFINITY) shares[own.id] = own.p;
    }
    return shares;
}

// Whether the tokens between two counts lie within the tolerance of top-n-sigma's bar in doubles.
bool are_at_the_bar(Row row, double n, size_t one, size_t other) {
    std::sort(row.rbegin(), row.rend());
    double sum = 0, squares = 0, size = row.size();
    for (double logit : row) sum += logit, squares += logit * logit;
    double bar = row[0] - n * std::sqrt(squares / size - sum * sum / size / size);
    double slack = n * 1e-4 * std::max(row[0], -row.back());
    return row[std::min(one, other)] < bar + slack && row[std::max(one, other) - 1] > bar - slack;
}

struct Pair {
    explicit Pair(Settings settings)
        : expected(theirs(settings)), top_n_sigma(settings.top_n_sigma) {
        settings.n_probs = 256;
        got = ours(settings);
    }

    void accept(const Tokens& tokens) {
        ::accept(got.get(), tokens), ::accept(expected.get(), tokens);
    }
    void reset() { llama_sampler_reset(got.get()), llama_sampler_reset(expected.get()); }

    // Both keep the same tokens with the same probabilities. Returns whether they drew the same.
    bool draw(const Row& row) {
        Candidates own(row), other(row);
        bool agree = own.draw(got.get()) == other.draw(expected.get());
        Shares wanted = shares_of(other);
        size_t count = last_draw(got.get()).kept;
        CHECK(count == wanted.size() || are_at_the_bar(row, top_n_sigma, count, wanted.size()));
        for (auto [token, share] : last = shares_of(own)) {
            CHECK(wanted.count(token) && std::abs(share - wanted[token]) <= 1e-3 * share + 1e-30);
        }
        return agree;
    }

    llama_sampler_ptr got, expected;
    float top_n_sigma;
    Shares last;
};

// The text comes twice, so that the second time it repeats.
void hold(const Generation& generation, const char* name, Change change) {
    Pair pair(settings_with(change)), plain(settings_with());
    int acted = 0, steps = 2 * generation.rows.size();
    pair.accept(prompt());
    for (int step = 0; step < steps; step++) {
        size_t at = step % generation.rows.size();
        pair.draw(generation.rows[at]), plain.draw(generation.rows[at]);
        acted += pair.last != plain.last;
        pair.accept({generation.text[at]});
    }
    CHECK(acted > 0);
    std::printf("ok: %s is llama.cpp's at %d steps, and acts at %d\n", name, steps, acted);
}

// Mirostat's state follows its own draws, so the two can be compared only until those differ.
void hold_mirostat(const Generation& generation, Change change) {
    Pair pair(settings_with(change));
    int later = 0;
    for (size_t first = 0; first < generation.rows.size(); first++) {
        pair.reset();
        for (size_t at = first; at < generation.rows.size() && pair.draw(generation.rows[at]); at++)
            later++;
    }
    CHECK(later > 20);
    std::printf("ok: mirostat is llama.cpp's, also after %d updates\n", later);
}

// llama.cpp leaves the reshaped probabilities, and wavepick only draws by them.
void hold_adaptive_p(const Generation& generation) {
    constexpr int DRAWS = 3000;
    Settings settings =
        settings_with(WITH(s.adaptive_target = 0.3, s.adaptive_decay = 0.5, s.min_p = 0.01));
    settings.samplers.push_back(Stage::adaptive_p);
    llama_sampler_ptr samplers[] = {ours(settings), theirs(settings)};
    for (size_t step = 0; step < 8; step++) {
        const Row& row = generation.rows[step];
        Candidates other(row);
        llama_token token = other.draw(samplers[1].get());
        Shares gaps = shares_of(other);
        for (int i = 0; i < DRAWS; i++)
            gaps[Candidates(row).draw(samplers[0].get())] -= 1.0 / DRAWS;
        for (auto [_, gap] : gaps) CHECK(std::abs(gap) < 0.04);
        while (Candidates(row).draw(samplers[0].get()) != token) {
        }
        for (auto& sampler : samplers) accept(sampler.get(), {token});
    }
    std::puts("ok: adaptive-p draws by llama.cpp's probabilities");
}

void dry(Settings& s) { s.dry_multiplier = 0.8, s.dry_base = 1.1, s.dry_penalty_last_n = 100; }

// Texts that repeat much, in which breakers start alike, overlap, and lie inside each other.
void hold_overlapping_breakers() {
    const char* pieces[] = {"\n", "User", ":", " I", " said", " hello", " there"};
    const char* strings[] = {"\n", "\nUser", ":", "User: I", ": I said", " I said", "User:"};
    Row row(llama_vocab_n_tokens(vocab), -INFINITY);
    for (const char* piece : pieces) row[tokenize(piece).at(0)] = 0;
    std::minstd_rand random;
    for (int turn = 0; turn < 24; turn++) {
        Settings settings =
            settings_with(WITH(dry(s), s.dry_allowed_length = 1, s.samplers = {Stage::dry}));
        settings.dry_sequence_breakers.clear();
        std::sample(
            std::begin(strings), std::end(strings),
            std::back_inserter(settings.dry_sequence_breakers), 2 + turn % 2, random);
        Pair pair(settings);
        for (size_t step = 0, at = 0; step < 60; step++) {
            at = (random() % 6 == 0 ? random() : at + 1) % std::size(pieces);
            pair.accept(tokenize(pieces[at]));
            pair.draw(row);
        }
    }
    std::puts("ok: DRY with overlapping breakers is llama.cpp's");
}

}  // namespace

void test_extras() {
    Generation text = record(32);
    hold(text, "DRY", dry);
    hold(
        text, "DRY with a short window",
        WITH(dry(s), s.dry_penalty_last_n = 36, s.dry_allowed_length = 1));
    hold(
        text, "DRY with long breakers",
        WITH(
            dry(s), s.dry_sequence_breakers = {"e sea", "y b", "of", ", wh", "system", "e w", ""}));
    hold_overlapping_breakers();
    hold(text, "DRY after penalties", WITH(dry(s), s.penalty_repeat = 1.2, s.dry_base = 1.75));
    hold(text, "top-n-sigma", WITH(s.top_n_sigma = 0.5));
    hold(text, "top-n-sigma alone", WITH(s.top_n_sigma = 3, s.samplers = {Stage::top_n_sigma}));
    hold(text, "typical-p", WITH(s.typ_p = 0.5));
    hold(text, "typical-p with min-keep", WITH(s.typ_p = 0.2, s.min_keep = 4));
    hold(text, "XTC", WITH(s.xtc_probability = 1));
    hold(
        text, "XTC with min-keep",
        WITH(s.xtc_probability = 1, s.xtc_threshold = 0.03, s.min_keep = 3));
    hold(text, "min-keep", WITH(s.min_keep = 7));
    hold(text, "min-keep with a min-p past 1", WITH(s.min_keep = 3, s.min_p = 2));
    hold(text, "dynamic temperature", WITH(s.dynatemp_range = 0.5, s.dynatemp_exponent = 1.5));
    hold(
        text, "dynamic temperature beside banned tokens",
        WITH(s.dynatemp_range = 0.5, s.top_n_sigma = 1, s.top_p = 1, s.min_p = 0));
    hold(
        text, "all of them",
        WITH(
            dry(s), s.top_n_sigma = 9, s.typ_p = 0.9, s.xtc_probability = 1,
            s.dynatemp_range = 0.3));
    hold_mirostat(text, WITH(s.mirostat = 1, s.mirostat_tau = 2, s.mirostat_eta = 0.3));
    hold_mirostat(text, WITH(s.mirostat = 2, s.mirostat_tau = 2, s.mirostat_eta = 0.3));
    hold_adaptive_p(text);
}
