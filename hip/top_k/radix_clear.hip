// Clears a row's histograms: one bin a thread for each byte of the key, which is what the plan
// reserves.

#include "../lib/select/device_select.h"

DEVICE void top_k_radix_clear(const Arguments& args) {
    DeviceSelect select = {args};
    UNROLL(round, KEY_BYTES) select.histogram(round)[thread_index()] = 0;
}
