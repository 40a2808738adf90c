// Clears a row's histograms: one bin a thread for each byte of the key, which is what the plan
// reserves.

#include "lib/radix.h"

DEVICE void radix_clear(const Arguments& given) {
    Radix radix = {given};
    UNROLL(round, KEY_BYTES) radix.histogram(round)[thread_index()] = 0;
}
