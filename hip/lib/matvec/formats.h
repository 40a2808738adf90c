// Every format of weights, as `blocks.h` describes one.
#pragma once

#include "floats.h"
#include "q4_0.h"
#include "q4_k.h"
#include "q6_k.h"
#include "q8_0.h"

template <u32 FORMAT> constexpr bool HAS_SCALES = FORMAT != FORMAT_F16 && FORMAT != FORMAT_BF16;
