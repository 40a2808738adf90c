// Below its minimum length a request's stop tokens are banned, unless nothing else is left. So a
// tile that has one looks through the row for another token, and the first that is found ends that.
//
// It reads only the row's own columns, and a search stays inside its list, sorted or not.

#import sample/request

var<workgroup> has_other_token: atomic<u32>;

fn has_stop_token(first: u32, size: u32) -> bool {
    let entry = first_entry_from(first, 0u, 1u, request.stop_count);
    return entry < request.stop_count && stop_token(entry) - first < size;
}

// A ban is the first of its token's amounts.
fn is_banned_by_bias(token: u32) -> bool {
    let entry = first_entry_from(token, params.stop_capacity, 2u, request.bias_count);
    return entry < request.bias_count && bias_token(entry) == token
        && !is_finite(bias_amount(entry));
}

// Sets `has_other_token`, which was cleared before a barrier. Read it after another.
fn seek_other_token() {
    for (var run = thread; 32u * run < row.length; run += THREADS) {
        var allowed = allowed_bits(fetch_changes(run, true));
        for (; allowed != 0u; allowed &= allowed - 1u) {
            if (atomicLoad(&has_other_token) != 0u) {
                return;
            }
            let token = 32u * run + firstTrailingBit(allowed);
            if (token < row.length
                && keys_of(key_bits(vec4(load_bits(token)))).x > KEY_WORST_INFINITY
                && !has_stop_token(token, 1u)
                && !is_banned_by_bias(token)) {
                atomicStore(&has_other_token, 1u);
                return;
            }
        }
    }
}
