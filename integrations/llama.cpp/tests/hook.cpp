// The hook, in llama.cpp's own graph and scheduler, held to the host path.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "disguise.h"
#include "engine.h"

namespace {

constexpr int STEPS = 8;

// Hot enough that other noise gives other text, with a window that fills and moves on.
void lively(Settings& s) {
    s.temp = 1.5, s.min_p = 0.01, s.ignore_eos = true;
    s.penalty_repeat = 1.5, s.penalty_present = 2, s.penalty_last_n = 6;
    s.logit_bias = {{tokenize(" the")[0], 3}};
}

// A context with the hook, and a sampler attached to each of its first sequences.
struct Hooked {
    explicit Hooked(
        std::vector<llama_sampler*> samplers, llama_context_params params = context_params())
        : hook(params) {
        std::vector<llama_sampler_seq_config> configs;
        for (llama_sampler* own : samplers) configs.push_back({llama_seq_id(configs.size()), own});
        params.samplers = configs.data();
        params.n_samplers = configs.size();
        context = new_context(params);
    }

    operator llama_context*() const { return context.get(); }

    Hook hook;
    llama_context_ptr context;
};

// What a program may do to a sampler between steps.
Tokens conversation(llama_context* context, llama_sampler* sampler) {
    Tokens text;
    auto go_on = [&](Tokens given, int count) {
        Tokens more = generate(context, sampler, given, count);
        text.insert(text.end(), more.begin(), more.end());
    };
    go_on(prompt(), STEPS);
    // Tokens that it did not draw, after an output that nothing samples.
    decode(context, {text.back()});
    go_on(tokenize(" and the"), 3);
    // A draw that is not accepted, and a second from the same logits.
    for (int i = 0; i < 2; i++) {
        llama_memory_seq_rm(llama_get_memory(context), 0, 4, -1);
        decode(context, tokenize(" a"));
        const llama_token* ids = llama_get_sampled_candidates_ith(context, -1);
        bool is_drawn = llama_get_sampled_logits_count_ith(context, -1) == 1;
        Candidates candidates(is_drawn ? Row(1) : last_row(context));
        if (is_drawn) candidates.data[0].id = ids[0];
        text.push_back(candidates.draw(sampler));
    }
    llama_sampler_reset(sampler);
    llama_memory_clear(llama_get_memory(context), false);
    go_on(prompt(), 3);
    CHECK(std::equal(text.end() - 3, text.end(), text.begin()));
    return text;
}

Tokens hooked_conversation(Change change, Source source) {
    auto sampler = ours(settings_with(change));
    Hooked context({sampler.get()});
    Tokens text = conversation(context, sampler.get());
    CHECK(last_draw(sampler.get()).source == source);
    CHECK(llama_perf_context(context).n_reused > 0);
    return text;
}

Tokens on_host(Change change) {
    return conversation(new_context().get(), ours(settings_with(change)).get());
}

void copies_no_logits() {
    auto sampler = ours(settings_with());
    Hooked context({sampler.get()});
    generate(context, sampler.get(), tokenize("The"), 1);
    // These are the two places on the host to which llama.cpp copies a row.
    float* rows[] = {llama_get_logits(context), llama_get_sampled_logits_ith(context, -1)};
    int columns = llama_vocab_n_tokens(vocab);
    for (float* row : rows) std::fill_n(row, columns, 1234);
    generate(context, sampler.get(), tokenize(" sea"), 2);
    CHECK(std::count(rows[0], rows[0] + columns, 1234) == columns);
    CHECK(llama_get_sampled_logits_ith(context, -1) == rows[1]);
    CHECK(std::count(rows[1], rows[1] + columns, 1234) == columns - 1);
}

// Three sequences in small ubatches, which each sit out some steps.
std::vector<Tokens> interleaved(
    llama_context* context, const std::vector<llama_sampler*>& samplers) {
    std::vector<Tokens> given = {prompt(), prompt("Name a colour."), prompt("Hello")}, texts(3);
    for (int s = 0; s < 3; s++) accept(samplers[s], given[s]);
    llama_batch batch = llama_batch_init(64, 0, 1);
    int positions[3] = {};
    for (int step = 0; step < STEPS; step++) {
        int outputs[3] = {-1, -1, -1};
        batch.n_tokens = 0;
        for (int s = 2; s >= 0; s--) {
            if (step % 4 == s + 1) continue;
            for (llama_token token : given[s]) {
                int i = outputs[s] = batch.n_tokens++;
                batch.token[i] = token, batch.pos[i] = positions[s]++, batch.logits[i] = false;
                batch.n_seq_id[i] = 1, batch.seq_id[i][0] = s;
            }
            batch.logits[outputs[s]] = true;
        }
        CHECK(llama_decode(context, batch) == 0);
        for (int s = 0; s < 3; s++) {
            if (outputs[s] < 0) continue;
            given[s] = {llama_sampler_sample(samplers[s], context, outputs[s])};
            texts[s].push_back(given[s][0]);
        }
    }
    llama_batch_free(batch);
    return texts;
}

// The first `attached` of the three samplers use the hook. The second is a clone.
std::vector<Tokens> sequences(int attached, Source source) {
    auto first = ours(settings_with(lively)), third = ours(settings_with(WITH(s.seed = 8)));
    llama_sampler_ptr second(llama_sampler_clone(first.get()));
    std::vector<llama_sampler*> samplers = {first.get(), second.get(), third.get()};
    llama_context_params params = context_params();
    params.n_seq_max = 3, params.n_ubatch = 8, params.kv_unified = true;
    Hooked context({samplers.begin(), samplers.begin() + attached}, params);
    std::vector<Tokens> texts = interleaved(context, samplers);
    for (int s = 0; s < 3; s++) {
        CHECK(last_draw(samplers[s]).source == (s < attached ? source : Source::candidates));
    }
    return texts;
}

void calls_the_other_callback(const Tokens& expected) {
    int seen = 0;
    llama_context_params params = context_params();
    params.cb_eval_user_data = &seen;
    params.cb_eval = [](ggml_tensor* node, bool ask, void* seen) {
        bool is_wanted = std::strcmp(node->name, "result_norm") == 0;
        if (!ask) CHECK(is_wanted), ++*static_cast<int*>(seen);
        return is_wanted;
    };
    auto sampler = ours(settings_with(lively));
    Hooked context({sampler.get()}, params);
    Tokens text = generate(context, sampler.get(), prompt(), 3);
    CHECK(seen == 3 && std::equal(text.begin(), text.end(), expected.begin()));
}

void declines(Change change, const char* why, const Tokens& expected) {
    logged.clear();
    auto sampler = ours(settings_with(change));
    Tokens text = generate(Hooked({sampler.get()}), sampler.get(), prompt(), 3);
    CHECK(std::equal(text.begin(), text.end(), expected.begin()));
    CHECK(last_draw(sampler.get()).source == Source::candidates && mentions(logged, why));
}

void inside_another_chain(const Tokens& expected) {
    llama_sampler_ptr outer(llama_sampler_chain_init(llama_sampler_chain_default_params()));
    llama_sampler* inner = ours(settings_with(lively)).release();
    llama_sampler_chain_add(outer.get(), inner);
    Tokens text = generate(Hooked({outer.get()}), outer.get(), prompt(), 3);
    CHECK(std::equal(text.begin(), text.end(), expected.begin()));
    CHECK(last_draw(inner).source == Source::candidates);
}

void misuse() {
    auto fails = [](llama_sampler* sampler, llama_context* context, const char* why) {
        return llama_sampler_sample(sampler, context, -1) == LLAMA_TOKEN_NULL
            && mentions(last_draw(sampler).error, why);
    };
    Tokens word = tokenize("The");

    auto unhooked = ours(settings_with());
    auto bare = new_context();
    CHECK(llama_set_sampler(bare.get(), 0, unhooked.get()));
    decode(bare.get(), word);
    CHECK(fails(unhooked.get(), bare.get(), "Hook") && fails(unhooked.get(), bare.get(), "Hook"));

    auto sampler = ours(settings_with(lively));
    Hooked context({sampler.get()});
    decode(context, word);
    accept(sampler.get(), word);
    CHECK(fails(sampler.get(), context, "before decoding"));
    decode(context, word);
    Candidates masked(Row{-INFINITY});
    masked.data[0].id = llama_get_sampled_candidates_ith(context, -1)[0];
    CHECK(masked.draw(sampler.get()) == LLAMA_TOKEN_NULL);
    CHECK(llama_sampler_sample(sampler.get(), context, -1) >= 0);
}

void survives_a_failed_launch(Disguise& card, const Tokens& expected) {
    auto sampler = ours(settings_with(lively));
    Hooked context({sampler.get()});
    card.refuses_launches = true;
    CHECK(generate(context, sampler.get(), prompt(), 1) == Tokens{LLAMA_TOKEN_NULL});
    CHECK(mentions(last_draw(sampler.get()).error, "bound"));
    card.refuses_launches = false;
    llama_memory_clear(llama_get_memory(context), false);
    decode(context, prompt());
    CHECK(llama_sampler_sample(sampler.get(), context, -1) == expected[0]);
}

}  // namespace

void test_hook() {
    Tokens plain = on_host(nullptr), text = on_host(lively);
    std::vector<Tokens> texts = sequences(0, Source::candidates);
    CHECK(text != plain && texts[0] != texts[1]);

    CHECK(hooked_conversation(nullptr, Source::cpu_tensor) == plain);
    CHECK(hooked_conversation(lively, Source::cpu_tensor) == text);
    CHECK(sequences(2, Source::cpu_tensor) == texts);
    copies_no_logits();
    calls_the_other_callback(text);
    misuse();
    std::puts("ok: the hook on ggml's CPU backend");

    {
        Disguise card("ROCm0");
        CHECK(hooked_conversation(nullptr, Source::hip_tensor) == plain);
        card.slot_writes = card.launches = 0;
        CHECK(hooked_conversation(lively, Source::hip_tensor) == text);
        // The slot is written at the start and after the reset, and edited otherwise.
        CHECK(card.slot_writes == 2 && card.launches == int(text.size()) + 1);
        CHECK(sequences(3, Source::hip_tensor) == texts);
        survives_a_failed_launch(card, text);
        for (Change change : std::initializer_list<Change>{
                 WITH(
                     lively(s), s.dry_multiplier = 3, s.dry_allowed_length = 0, s.typ_p = 0.8,
                                s.xtc_probability = 0.5),
                 WITH(s.mirostat = 2, s.mirostat_eta = 1, s.temp = 1.5)}) {
            CHECK(hooked_conversation(change, Source::hip_tensor) == on_host(change));
        }
    }
    std::puts("ok: the hook with HIP's kernels, on the test runtime");

    inside_another_chain(text);
    declines(WITH(s.n_probs = 3), "n_probs", plain);
    for (const char* name : {"Vulkan0", "CUDA0", "ROCm_Split"}) {
        Disguise other(name);
        declines(lively, name, text);
    }
    {
        Disguise missing("ROCm9");
        declines(lively, "device is 9", text);
    }
    Disguise moved("CPU");
    moved.only_tensors = true;
    CHECK(hooked_conversation(lively, Source::copied_tensor) == text);
    std::puts("ok: the same tokens where the hook cannot serve");
}
