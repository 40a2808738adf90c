// Applies a row's bias and penalties, a tile a workgroup. The library's file of this name has the
// method and its bounds.

#include "../lib/sample/penalties.h"

DEVICE void sample_penalties(const Arguments& args) {
    Request request(args);
    if (group_x() * PENALTY_TILE < request.row.length) adjust_tile<true>(request, group_x());
}
