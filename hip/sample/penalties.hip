// Applies a row's bias and penalties, a tile a workgroup. See `penalties.h` for the method and its
// bounds.

#include "../lib/sample/penalties.h"

DEVICE void sample_penalties(const Arguments& args) {
    Request request(args);
    if (group_x() * PATCH_TILE < request.row.length) patch_tile(request, group_x());
}
