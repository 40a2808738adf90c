// llama.cpp's settings in wavepick's terms.

#pragma once

#include "handles.h"
#include "wavepick_llama.h"

namespace wavepick_llama {

// All but the seed, position and lists. A window is 0 unless what looks through it is on.
wavepick_sampling translate(const Settings& settings);

std::vector<wavepick_bias> bias_of(const llama_vocab* vocab, const Settings& settings);

}  // namespace wavepick_llama
