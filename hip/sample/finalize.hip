// Without filters, one workgroup a row merges its tiles' draws into the result. It reads only
// the tiles of the row's length.

#include "../lib/sample/finalize.h"

DEVICE void sample_finalize(const Arguments& args) {
    Workgroup group(args.constants.threads);
    Request request(args);
    // Merged before the route is known, so that these loads are in flight with the slot's.
    Draw draw = own_tile_draws(group, request);
    if (request.route() >= Route::CUTOFF) {
        finalize_row(group, request, draw);
    } else {
        refuse_row(request, request.refusal());
    }
}
