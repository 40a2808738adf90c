// Settings from llama.cpp's common_params_sampling. This is a template because llama.cpp does not
// install common.h.

#pragma once

#include <stdexcept>

#include "wavepick_llama.h"

namespace wavepick_llama {

// It throws a std::runtime_error that names the first active setting that wavepick lacks.
template <typename Params> Settings settings_from(const Params& params) {
    auto refuse_if = [](bool is_active, const char* what) {
        if (is_active) throw std::runtime_error(std::string("wavepick has no ") + what);
    };
    refuse_if(params.mirostat != 0, "Mirostat (mirostat)");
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
    settings.ignore_eos = params.ignore_eos;
    settings.logit_bias = params.logit_bias;
    settings.samplers.clear();

    for (auto type : params.samplers) {
        using Type = decltype(type);
        switch (type) {
            case Type::COMMON_SAMPLER_TYPE_PENALTIES:
                settings.samplers.push_back(Stage::penalties);
                break;
            case Type::COMMON_SAMPLER_TYPE_TOP_K:
                settings.samplers.push_back(Stage::top_k);
                break;
            case Type::COMMON_SAMPLER_TYPE_TOP_P:
                settings.samplers.push_back(Stage::top_p);
                break;
            case Type::COMMON_SAMPLER_TYPE_MIN_P:
                settings.samplers.push_back(Stage::min_p);
                break;
            case Type::COMMON_SAMPLER_TYPE_TEMPERATURE:
                refuse_if(params.dynatemp_range > 0, "dynamic temperature (dynatemp_range)");
                settings.samplers.push_back(Stage::temperature);
                break;
            case Type::COMMON_SAMPLER_TYPE_DRY:
                refuse_if(
                    params.dry_multiplier != 0 && params.dry_base >= 1
                        && params.dry_penalty_last_n != 0,
                    "DRY (dry_multiplier)");
                break;
            case Type::COMMON_SAMPLER_TYPE_TYPICAL_P:
                refuse_if(params.typ_p < 1, "typical-p (typ_p)");
                break;
            case Type::COMMON_SAMPLER_TYPE_XTC:
                refuse_if(
                    params.xtc_probability > 0 && params.xtc_threshold <= 0.5f,
                    "XTC (xtc_probability)");
                break;
            case Type::COMMON_SAMPLER_TYPE_TOP_N_SIGMA:
                refuse_if(params.top_n_sigma > 0, "top-n-sigma (top_n_sigma)");
                break;
            case Type::COMMON_SAMPLER_TYPE_ADAPTIVE_P:
                refuse_if(params.adaptive_target >= 0, "adaptive-p (adaptive_target)");
                break;
            case Type::COMMON_SAMPLER_TYPE_INFILL:
                refuse_if(true, "infill sampler (samplers)");
                break;
            default:
                throw std::runtime_error(
                    "wavepick has no sampler of type " + std::to_string(int(type)));
        }
    }
    return settings;
}

}  // namespace wavepick_llama
