// Two wide values that are reduced over the workgroup behind one barrier.
#pragma once

#include "../workgroup/reduce_scan.h"

struct alignas(16) Wides {
    u64 first, second;
};

// `Workgroup` finds these by their names.
DEVICE Wides wave_sum(Wides own) { return {wave_sum(own.first), wave_sum(own.second)}; }
DEVICE Wides wave_max(Wides own) { return {wave_max(own.first), wave_max(own.second)}; }
