// One workgroup a row replaces each tile's counts by those of all earlier tiles. They add up to
// at most the row's length.

#include "../lib/select/device_select.h"

DEVICE void top_k_radix_scan(const Arguments& args) {
    DeviceSelect select = {args};
    u32 tiles = divide_up(select.row.length, LARGEST_TILE);
    Counts earlier = {};
    for (u32 first = 0; first < tiles; first += STREAM_THREADS) {
        u32 tile = first + thread_index();
        Counts own = tile < tiles ? select.tile_counts()[tile] : Counts{};
        Scan<u32> above = select.group.scan(own.above), equal = select.group.scan(own.equal);
        if (tile < tiles) {
            select.tile_counts()[tile] = {
                earlier.above + above.before, earlier.equal + equal.before};
        }
        earlier = {earlier.above + above.total, earlier.equal + equal.total};
    }
}
