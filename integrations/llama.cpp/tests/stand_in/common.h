// As much of llama.cpp's common.h as settings_from() reads, for an install that has no source.

#pragma once

#include <string>
#include <vector>

#include <llama.h>

enum common_sampler_type {
    COMMON_SAMPLER_TYPE_NONE,
    COMMON_SAMPLER_TYPE_ADAPTIVE_P,
    COMMON_SAMPLER_TYPE_DRY,
    COMMON_SAMPLER_TYPE_INFILL,
    COMMON_SAMPLER_TYPE_MIN_P,
    COMMON_SAMPLER_TYPE_PENALTIES,
    COMMON_SAMPLER_TYPE_TEMPERATURE,
    COMMON_SAMPLER_TYPE_TOP_K,
    COMMON_SAMPLER_TYPE_TOP_N_SIGMA,
    COMMON_SAMPLER_TYPE_TOP_P,
    COMMON_SAMPLER_TYPE_TYPICAL_P,
    COMMON_SAMPLER_TYPE_XTC,
};

enum common_grammar_type { COMMON_GRAMMAR_TYPE_NONE, COMMON_GRAMMAR_TYPE_USER };

struct common_grammar {
    common_grammar_type type;
    std::string text;
    bool empty() const { return text.empty(); }
};

struct common_params_sampling {
    uint32_t seed = LLAMA_DEFAULT_SEED;
    int32_t n_probs = 0, min_keep = 0, top_k = 40, penalty_last_n = 64;
    float top_p = 0.95f, min_p = 0.05f, temp = 0.8f;
    float penalty_repeat = 1, penalty_freq = 0, penalty_present = 0;
    bool ignore_eos = false;
    std::vector<llama_logit_bias> logit_bias;

    int32_t mirostat = 0, dry_penalty_last_n = 64, reasoning_budget_tokens = -1;
    float dry_multiplier = 0, dry_base = 1.75f, xtc_probability = 0, xtc_threshold = 0.1f;
    float typ_p = 1, dynatemp_range = 0, top_n_sigma = -1, adaptive_target = -1;
    int32_t dry_allowed_length = 2;
    float dynatemp_exponent = 1, adaptive_decay = 0.9f, mirostat_tau = 5, mirostat_eta = 0.1f;
    std::vector<std::string> dry_sequence_breakers = {"\n", ":", "\"", "*"};
    common_grammar grammar{};

    std::vector<common_sampler_type> samplers = {COMMON_SAMPLER_TYPE_PENALTIES,
        COMMON_SAMPLER_TYPE_DRY, COMMON_SAMPLER_TYPE_TOP_N_SIGMA, COMMON_SAMPLER_TYPE_TOP_K,
        COMMON_SAMPLER_TYPE_TYPICAL_P, COMMON_SAMPLER_TYPE_TOP_P, COMMON_SAMPLER_TYPE_MIN_P,
        COMMON_SAMPLER_TYPE_XTC, COMMON_SAMPLER_TYPE_TEMPERATURE};
};
