// Clears a row's histograms: one bin a thread for each byte of the key, which is what the plan
// reserves. In a paged top-k it also clears the status, which several workgroups may set.

#include "../lib/select/device_select.h"

template <bool PAGED> DEVICE void top_k_radix_clear(const Arguments& args) {
    DeviceSelect select = {args};
    UNROLL(round, KEY_BYTES) select.histogram(round)[thread_index()] = 0;
    if (PAGED && thread_index() == 0) write_status(args, group_y(), false);
}
