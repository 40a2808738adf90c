// Without filters, one workgroup a row merges its tiles' standings into the result. It reads only
// the tiles of the row's length.

#include "../lib/sample/finalize.h"

DEVICE void sample_finalize(const Arguments& args) {
    Workgroup group(args.constants.threads);
    Request request(args);
    // Merged before the route is known, so that these loads are in flight with the slot's.
    Standing standing = own_tile_standings(group, request);
    if (request.route() >= Route::PREFIX) {
        settle_row(group, request, standing);
    } else {
        refuse_row(request, request.refusal());
    }
}
