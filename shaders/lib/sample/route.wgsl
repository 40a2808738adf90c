// The route that a row takes through the dispatches that draw its token.

#import sample/request

// Nothing is drawn: see the request's refusal.
const ROUTE_REFUSED = 0u;
// A small top-k: one workgroup lists the candidates and draws.
const ROUTE_SHORTLIST = 1u;
// Any other filter: find where the kept prefix ends, then race.
const ROUTE_PREFIX = 2u;
// No filter: race the whole row.
const ROUTE_RACE = 3u;

var<private> route: u32;

fn open_route() {
    open_request();
    route = select(ROUTE_RACE, ROUTE_PREFIX, request.filtered);
#if HAS_FILTERS
    var is_short = request.top_k <= SMALL_K;
    if (HAS_CUTOFF + LONG_ROWS == 2u) {
        // One workgroup is slow to weigh a long row, so the survey does it.
        is_short &= !(request.filtered & asks_for(FLAG_WHOLE_ROW));
    }
    route = select(route, ROUTE_SHORTLIST, is_short);
#else
    let is_broken = (request.refusal == 0u) & request.filtered;
    request.refusal = select(request.refusal, STATUS_BROKEN_PROMISE, is_broken);
#endif
    route = select(route, ROUTE_REFUSED, request.refusal != 0u);
}
