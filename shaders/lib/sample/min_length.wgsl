// Below its minimum length a request's stop tokens are banned, unless nothing else is left. So a
// tile that has one looks through the row for another token, and the first that is found ends that.
//
// It reads only the row's own columns, and a search stays inside its list, sorted or not.

#import base/float
#import workgroup/subgroup
#import load/row
#import sample/slot

var<workgroup> has_other_token: atomic<u32>;

fn has_stop_token(slot: Slot, first: u32, size: u32) -> bool {
    let entry = lower_bound(slot, first, 0u, 1u, slot.header.stop_count);
    return entry < slot.header.stop_count && stop_token(slot, entry) - first < size;
}

// A ban is the first of its token's amounts.
fn is_banned_by_bias(slot: Slot, token: u32) -> bool {
    let entry = lower_bound(slot, token, params.stop_capacity, 2u, bias_count(slot));
    return entry < bias_count(slot) && bias_token(slot, entry) == token
        && !is_finite(bias_amount(slot, entry));
}

// Sets `has_other_token`, which was cleared before a barrier. Read it after another.
fn seek_other_token(row: Row, slot: Slot) {
    for (var chunk = thread; 32u * chunk < row.length; chunk += THREADS) {
        var allowed = allowed_bits(fetch_chunk_bits(row.adjustments, chunk, true));
        for (; allowed != 0u; allowed &= allowed - 1u) {
            if (atomicLoad(&has_other_token) != 0u) {
                return;
            }
            let column = 32u * chunk + firstTrailingBit(allowed);
            let token = token_base() + column;
            if (column < row.length
                && load_plain_key(row, column) > KEY_WORST_INFINITY
                && !has_stop_token(slot, token, 1u)
                && !is_banned_by_bias(slot, token)) {
                atomicStore(&has_other_token, 1u);
                return;
            }
        }
    }
}
