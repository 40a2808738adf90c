// Applies a row's bias and penalties, a tile a workgroup. See `patching.h` for the method and its
// bounds.

#include "lib/patching.h"

DEVICE void sample_patch(const Arguments& given) {
    Request request(given);
    if (group_x() * PATCH_TILE < request.row.length) patch_tile(request, group_x());
}
