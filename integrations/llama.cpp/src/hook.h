// The nodes that stand for a draw in llama.cpp's graph.

#pragma once

#include "sampler.h"

namespace wavepick_llama {

// Cuts the outputs down to one candidate, whose token the Hook fills in.
void add_placeholder(Sampler& sampler, ggml_context* context, llama_sampler_data& data);

}  // namespace wavepick_llama
