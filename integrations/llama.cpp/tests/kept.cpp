// Real generations, held to llama.cpp's own chain.

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "engine.h"

namespace {

constexpr int STEPS = 16;

// How many tokens the filters keep by the textbook, in doubles. A slack of 1 or -1 moves their
// thresholds by the tolerances of docs/semantics.md, towards more tokens or fewer.
size_t textbook(const Settings& s, std::vector<double> logits, double slack) {
    for (Stage stage : s.samplers) {
        auto weight = [&](size_t i) { return std::exp(logits[i] - logits[0]); };
        size_t kept = logits.size();
        if (stage == Stage::temperature) {
            for (double& logit : logits) logit /= s.temp;
        } else if (stage == Stage::top_k && s.top_k > 0) {
            kept = std::min<size_t>(kept, s.top_k);
        } else if (stage == Stage::top_p && s.top_p < 1) {
            double total = 0, mass = weight(0);
            for (size_t i = 0; i < logits.size(); i++) total += weight(i);
            for (kept = 1; kept < logits.size() && mass < (s.top_p + slack * 1e-5) * total;) {
                mass += weight(kept++);
            }
        } else if (stage == Stage::min_p) {
            while (kept > 1 && weight(kept - 1) < s.min_p * (1 - slack * 1e-4)) kept--;
        }
        logits.resize(kept);
    }
    return logits.size();
}

// What the filters start from, best first: the row after llama.cpp's bias and penalties.
std::vector<double> adjusted(Settings settings, const Tokens& text, const Row& row) {
    settings.samplers = {Stage::penalties};
    auto chain = theirs(settings);
    accept(chain.get(), text);
    Candidates candidates(row);
    candidates.draw(chain.get());
    std::vector<double> logits;
    for (const llama_token_data& own : candidates.data) logits.push_back(own.logit);
    std::sort(logits.begin(), logits.end(), std::greater());
    return logits;
}

// llama.cpp's top-p adds up a whole row in floats, which loses the smallest terms. This is how far
// that can move its running mass.
double float_drift(const std::vector<double>& logits, const Row& row) {
    float rounded = 0;
    double exact = 0;
    for (float logit : row) {
        float weight = std::exp(logit - float(logits[0]));
        rounded += weight, exact += weight;
    }
    return std::abs(rounded / exact - 1);
}

// Goes back to just before the prompt's last token, which it gives. That saves decoding the rest.
Tokens rewind(llama_context* context) {
    Tokens all = prompt();
    CHECK(llama_memory_seq_rm(llama_get_memory(context), 0, all.size() - 1, -1));
    return {all.back()};
}

void hold_to_chain(llama_context* context, const char* name, Change change) {
    Settings settings = settings_with(change), with_probs = settings;
    with_probs.n_probs = 256;
    auto plain = ours(settings), sampler = ours(with_probs), chain = theirs(settings);
    Tokens text = prompt(), given = rewind(context);
    for (auto* own : {plain.get(), sampler.get(), chain.get()}) accept(own, text);
    int rounded = 0;
    size_t most = 0;
    for (int step = 0; step < STEPS; step++) {
        decode(context, given);
        Row row = last_row(context);
        Candidates got(row), expected(row);
        given = {got.draw(sampler.get())};
        CHECK(Candidates(row).draw(plain.get()) == given[0]);
        expected.draw(chain.get());

        std::map<llama_token, llama_token_data> kept;
        for (size_t i = 0; i < expected.array.size; i++) {
            if (expected.data[i].logit > -INFINITY) kept[expected.data[i].id] = expected.data[i];
        }
        size_t count = last_draw(sampler.get()).kept;
        most = std::max(most, count);
        CHECK(got.array.size >= std::min<size_t>(count, 256));
        if (count != kept.size()) {
            rounded++;
            std::vector<double> logits = adjusted(settings, text, row);
            CHECK(
                textbook(settings, logits, -1) <= count && count <= textbook(settings, logits, 1));
            double slack = 1 + (settings.top_k > 0 ? 0 : float_drift(logits, row) / 1e-5);
            CHECK(textbook(settings, logits, -slack) <= kept.size());
            CHECK(kept.size() <= textbook(settings, logits, slack));
        }
        // Both keep a prefix of one ranking, so past the best 256 the count says which.
        for (size_t i = 0; i < std::min(got.array.size, kept.size()); i++) {
            const llama_token_data& own = got.data[i];
            CHECK(kept.count(own.id));
            CHECK(std::abs(own.logit - kept[own.id].logit) < 1e-3 || settings.temp <= 0);
            CHECK(std::abs(own.p / kept[own.id].p - 1) < 2e-4 || count != kept.size());
        }
        for (auto* own : {plain.get(), sampler.get(), chain.get()}) accept(own, given);
        text.push_back(given[0]);
    }
    std::printf(
        "ok: %s keeps up to %zu tokens, and llama.cpp the same at %d of %d steps\n", name, most,
        STEPS - rounded, STEPS);
}

// Gives the text, which is llama.cpp's.
Tokens greedy(llama_context* context, Change change, const char* grammar = nullptr) {
    Settings settings = settings_with(change);
    Tokens texts[2];
    for (int i = 0; i < 2; i++) {
        llama_sampler_ptr chain(llama_sampler_chain_init(llama_sampler_chain_default_params()));
        llama_sampler* sampler = (i ? ours(settings) : theirs(settings)).release();
        accept(sampler, prompt());
        if (grammar) {
            llama_sampler_chain_add(
                chain.get(), llama_sampler_init_grammar(vocab, grammar, "root"));
        }
        llama_sampler_chain_add(chain.get(), sampler);
        Tokens given = rewind(context);
        for (int step = 0; step < STEPS; step++, given = {texts[i].back()}) {
            decode(context, given);
            texts[i].push_back(llama_sampler_sample(chain.get(), context, -1));
        }
    }
    CHECK(texts[0] == texts[1]);
    std::printf("ok: greedy: %s\n", text_of(texts[0]).c_str());
    return texts[0];
}

void penalties(Settings& s) {
    s.penalty_repeat = 1.3, s.penalty_freq = 0.4, s.penalty_present = 0.6, s.penalty_last_n = 12;
}

void bias(Settings& s) {
    llama_token the = tokenize("The")[0], salt = tokenize(" salt")[0];
    s.logit_bias = {{the, -INFINITY}, {salt, 2}, {salt, 1.5}, {-1, 9}, {1 << 20, 9}};
    // Without the ban, this would end the text at once.
    s.logit_bias.push_back({llama_vocab_eos(vocab), 50});
    s.ignore_eos = true;
}

}  // namespace

void test_kept() {
    using S = Stage;
    auto context = new_context();
    decode(context.get(), prompt());
    auto hold = [&](const char* name, Change change) {
        hold_to_chain(context.get(), name, change);
    };
    hold("the default", nullptr);
    hold("a penalty window", penalties);
    hold("a whole context's penalty", WITH(penalties(s), s.penalty_last_n = -1, s.n_ctx = 256));
    hold("an unfiltered penalty", WITH(penalties(s), s.samplers = {S::penalties}));
    hold("a window of 0", WITH(penalties(s), s.penalty_last_n = 0));
    hold("bias with ignore_eos", bias);
    hold("top-k alone", WITH(s.top_p = 1.5, s.min_p = -1));
    hold("top-p alone", WITH(s.top_k = 0, s.min_p = 0));
    hold("a long top-p", WITH(s.top_k = 0, s.min_p = 0, s.top_p = 0.998));
    hold("min-p alone", WITH(s.top_k = -1, s.top_p = 1, s.min_p = 0.002, s.temp = 1.5));
    hold("no filter", WITH(s.samplers = {S::temperature}));
    hold("a top-p of 0", WITH(s.top_p = -1));
    hold("a min-p past 1", WITH(s.min_p = 2));
    hold(
        "temperature first",
        WITH(s.temp = 1.4, s.samplers = {S::temperature, S::top_k, S::top_p, S::min_p}));
    hold("min-p first", WITH(s.top_p = 0.8, s.samplers = {S::min_p, S::top_k, S::top_p}));
    hold("top-p first", WITH(s.top_p = 0.7, s.top_k = 8, s.samplers = {S::top_p, S::top_k}));

    Tokens plain = greedy(context.get(), WITH(s.temp = 0));
    CHECK(mentions(text_of(plain), "salt"));
    CHECK(greedy(context.get(), WITH(s.temp = -1, penalties(s), bias(s))) != plain);
    Tokens shouted = greedy(context.get(), WITH(s.temp = 0), "root ::= [A-Z ]{200}");
    CHECK(text_of(shouted).find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ ") == std::string::npos);
}
