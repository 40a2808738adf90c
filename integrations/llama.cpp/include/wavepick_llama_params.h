// Settings from llama.cpp's common_params_sampling. This is a template because llama.cpp does not
// install common.h.

#pragma once

#include <map>
#include <stdexcept>

#include "wavepick_llama.h"

namespace wavepick_llama {

// It throws a std::runtime_error that names the first active setting that wavepick lacks.
template <typename Params> Settings settings_from(const Params& params) {
    auto refuse_if = [](bool is_active, const std::string& what) {
        if (is_active) throw std::runtime_error("wavepick has no " + what);
    };
    refuse_if(!params.grammar.empty(), "grammar: clear it, and apply llama.cpp's sampler first");
    refuse_if(
        params.reasoning_budget_tokens >= 0,
        "reasoning budget: clear it, and apply llama.cpp's sampler first");

    Settings settings;
    settings.seed = params.seed;
    settings.n_probs = params.n_probs;
    settings.min_keep = params.min_keep;
    settings.top_k = params.top_k;
    settings.top_p = params.top_p;
    settings.min_p = params.min_p;
    settings.temp = params.temp;
    settings.penalty_last_n = params.penalty_last_n;
    settings.penalty_repeat = params.penalty_repeat;
    settings.penalty_freq = params.penalty_freq;
    settings.penalty_present = params.penalty_present;
    settings.dry_multiplier = params.dry_multiplier;
    settings.dry_base = params.dry_base;
    settings.dry_allowed_length = params.dry_allowed_length;
    settings.dry_penalty_last_n = params.dry_penalty_last_n;
    settings.dry_sequence_breakers = params.dry_sequence_breakers;
    settings.top_n_sigma = params.top_n_sigma;
    settings.typ_p = params.typ_p;
    settings.xtc_probability = params.xtc_probability;
    settings.xtc_threshold = params.xtc_threshold;
    settings.dynatemp_range = params.dynatemp_range;
    settings.dynatemp_exponent = params.dynatemp_exponent;
    settings.adaptive_target = params.adaptive_target;
    settings.adaptive_decay = params.adaptive_decay;
    settings.mirostat = params.mirostat;
    settings.mirostat_tau = params.mirostat_tau;
    settings.mirostat_eta = params.mirostat_eta;
    settings.ignore_eos = params.ignore_eos;
    settings.logit_bias = params.logit_bias;

    using Type = typename decltype(params.samplers)::value_type;
    const std::map<Type, Stage> stages = {
        {Type::COMMON_SAMPLER_TYPE_PENALTIES, Stage::penalties},
        {Type::COMMON_SAMPLER_TYPE_DRY, Stage::dry},
        {Type::COMMON_SAMPLER_TYPE_TOP_N_SIGMA, Stage::top_n_sigma},
        {Type::COMMON_SAMPLER_TYPE_TOP_K, Stage::top_k},
        {Type::COMMON_SAMPLER_TYPE_TYPICAL_P, Stage::typical_p},
        {Type::COMMON_SAMPLER_TYPE_TOP_P, Stage::top_p},
        {Type::COMMON_SAMPLER_TYPE_MIN_P, Stage::min_p},
        {Type::COMMON_SAMPLER_TYPE_XTC, Stage::xtc},
        {Type::COMMON_SAMPLER_TYPE_TEMPERATURE, Stage::temperature},
        {Type::COMMON_SAMPLER_TYPE_ADAPTIVE_P, Stage::adaptive_p},
    };
    settings.samplers.clear();
    for (Type type : params.samplers) {
        refuse_if(type == Type::COMMON_SAMPLER_TYPE_INFILL, "infill sampler (samplers)");
        refuse_if(stages.count(type) == 0, "sampler of type " + std::to_string(int(type)));
        settings.samplers.push_back(stages.at(type));
    }
    return settings;
}

}  // namespace wavepick_llama
