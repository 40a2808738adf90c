#include "engine.h"

#include <algorithm>
#include <cmath>

const llama_vocab* vocab;
std::string logged;
static llama_model* model;

void load_model(const char* path) {
    llama_log_set(
        [](ggml_log_level level, const char* text, void*) {
            if (level == GGML_LOG_LEVEL_WARN || level == GGML_LOG_LEVEL_ERROR) logged += text;
        },
        nullptr);
    llama_backend_init();
    static ggml_backend_dev_t no_gpus[] = {nullptr};
    llama_model_params params = llama_model_default_params();
    params.devices = no_gpus;
    model = llama_model_load_from_file(path, params);
    if (!model) std::fputs(logged.c_str(), stderr);
    CHECK(model);
    vocab = llama_model_get_vocab(model);
}

llama_context_params context_params() {
    llama_context_params params = llama_context_default_params();
    params.n_ctx = 256;
    params.n_batch = params.n_ubatch = 64;
    params.n_threads = params.n_threads_batch = 1;
    params.no_perf = false;
    return params;
}

llama_context_ptr new_context(llama_context_params params) {
    llama_context_ptr context(llama_init_from_model(model, params));
    CHECK(context);
    return context;
}

Tokens tokenize(const std::string& text) {
    Tokens out(text.size());
    out.resize(
        llama_tokenize(vocab, text.data(), text.size(), out.data(), out.size(), false, true));
    return out;
}

Tokens prompt(const std::string& question) {
    return tokenize("<|im_start|>user\n" + question + "<|im_end|>\n<|im_start|>assistant\n");
}

std::string text_of(const Tokens& tokens) {
    std::string out(256 * tokens.size(), 0);
    out.resize(
        llama_detokenize(vocab, tokens.data(), tokens.size(), out.data(), out.size(), false, true));
    return out;
}

void decode(llama_context* context, Tokens tokens) {
    CHECK(llama_decode(context, llama_batch_get_one(tokens.data(), tokens.size())) == 0);
}

Row last_row(llama_context* context) {
    const float* logits = llama_get_logits_ith(context, -1);
    return {logits, logits + llama_vocab_n_tokens(vocab)};
}

void accept(llama_sampler* sampler, const Tokens& tokens) {
    for (llama_token token : tokens) llama_sampler_accept(sampler, token);
}

Tokens generate(llama_context* context, llama_sampler* sampler, Tokens given, int count) {
    accept(sampler, given);
    Tokens text;
    for (int step = 0; step < count; step++, given = {text.back()}) {
        decode(context, given);
        text.push_back(llama_sampler_sample(sampler, context, -1));
    }
    return text;
}

Settings settings_with(Change change) {
    Settings settings;
    settings.seed = 7;
    if (change) change(settings);
    return settings;
}

llama_sampler_ptr ours(const Settings& settings) {
    return llama_sampler_ptr(make_sampler(vocab, settings));
}

// Newer versions take the size of the vocabulary first.
template <typename... Arguments>
static llama_sampler* penalties(llama_sampler* (*init)(Arguments...), const Settings& s) {
    int32_t window = s.penalty_last_n == -1 ? s.n_ctx : s.penalty_last_n;
    auto call = [&](auto... first) {
        return init(first..., window, s.penalty_repeat, s.penalty_freq, s.penalty_present);
    };
    if constexpr (sizeof...(Arguments) == 4) {
        return call();
    } else {
        return call(llama_vocab_n_tokens(vocab));
    }
}

// Older versions take the context's size too.
template <typename... Arguments>
static llama_sampler* dry(llama_sampler* (*init)(Arguments...), const Settings& s) {
    int32_t window = s.dry_penalty_last_n == -1 ? s.n_ctx : s.dry_penalty_last_n;
    std::vector<const char*> breakers;
    for (const std::string& own : s.dry_sequence_breakers) breakers.push_back(own.c_str());
    auto call = [&](auto... size) {
        return init(
            vocab, size..., s.dry_multiplier, s.dry_base, s.dry_allowed_length, window,
            breakers.data(), breakers.size());
    };
    if constexpr (sizeof...(Arguments) == 7) {
        return call();
    } else {
        return call(window);
    }
}

llama_sampler_ptr theirs(const Settings& s) {
    llama_sampler_ptr chain(llama_sampler_chain_init(llama_sampler_chain_default_params()));
    auto add = [&](llama_sampler* link) { llama_sampler_chain_add(chain.get(), link); };
    int32_t columns = llama_vocab_n_tokens(vocab);
    std::vector<llama_logit_bias> bias = s.logit_bias;
    for (llama_token token = 0; s.ignore_eos && token < columns; token++) {
        if (llama_vocab_is_eog(vocab, token)) bias.push_back({token, -INFINITY});
    }
    add(llama_sampler_init_logit_bias(columns, bias.size(), bias.data()));
    if (s.mirostat != 0) {
        add(llama_sampler_init_temp(s.temp));
        add(s.mirostat == 1
                ? llama_sampler_init_mirostat(columns, s.seed, s.mirostat_tau, s.mirostat_eta, 100)
                : llama_sampler_init_mirostat_v2(s.seed, s.mirostat_tau, s.mirostat_eta));
        return chain;
    }
    for (Stage stage : s.samplers) {
        if (stage == Stage::dry) add(dry(llama_sampler_init_dry, s));
        if (stage == Stage::top_n_sigma) add(llama_sampler_init_top_n_sigma(s.top_n_sigma));
        if (stage == Stage::typical_p) add(llama_sampler_init_typical(s.typ_p, s.min_keep));
        if (stage == Stage::xtc)
            add(llama_sampler_init_xtc(s.xtc_probability, s.xtc_threshold, s.min_keep, s.seed));
        if (stage == Stage::penalties) add(penalties(llama_sampler_init_penalties, s));
        if (stage == Stage::top_k) add(llama_sampler_init_top_k(s.top_k));
        if (stage == Stage::top_p) add(llama_sampler_init_top_p(s.top_p, s.min_keep));
        if (stage == Stage::min_p) add(llama_sampler_init_min_p(s.min_p, s.min_keep));
        if (stage == Stage::temperature)
            add(llama_sampler_init_temp_ext(s.temp, s.dynatemp_range, s.dynatemp_exponent));
    }
    bool adapts = std::count(s.samplers.begin(), s.samplers.end(), Stage::adaptive_p) != 0;
    add(adapts ? llama_sampler_init_adaptive_p(s.adaptive_target, s.adaptive_decay, s.seed)
               : llama_sampler_init_dist(s.seed));
    return chain;
}

Candidates::Candidates(const Row& row) : data(row.size()) {
    for (size_t i = 0; i < row.size(); i++) data[i] = {llama_token(i), row[i], 0};
    array = {data.data(), data.size(), -1, false};
}

llama_token Candidates::draw(llama_sampler* sampler) {
    llama_sampler_apply(sampler, &array);
    CHECK(size_t(array.selected) < array.size);
    return array.data[array.selected].id;
}

Generation record(size_t steps) {
    auto context = new_context();
    auto chain = theirs(settings_with(WITH(s.ignore_eos = true)));
    Generation out;
    for (Tokens given = prompt(); out.rows.size() < steps; given = {out.text.back()}) {
        decode(context.get(), given);
        out.rows.push_back(last_row(context.get()));
        out.text.push_back(llama_sampler_sample(chain.get(), context.get(), -1));
    }
    return out;
}
