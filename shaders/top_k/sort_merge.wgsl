// Merges sorted blocks in pairs. Each winner finds its place by a binary search in the other
// block, whose columns are all lower or all higher, so the places are a permutation of the pair.

#import select/device_select

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    let count = winner_count(row);
    let block = CAPACITY << params.round;
    let end = min((invocation.group.x + 1u) * CAPACITY, count);
    for (var slot = invocation.group.x * CAPACITY + thread; slot < end; slot += THREADS) {
        let column = load_winner(row, params.winners_in_scratch, slot);
        // A tie in the other block is ahead when that block is the earlier.
        let ahead_from = load_key(row, column) + u32((slot & block) == 0u);
        let other = min((slot & ~(block - 1u)) ^ block, count);
        var low = other;
        var high = min(other + block, count);
        while (low < high) {
            let middle = (low + high) / 2u;
            if (load_key(row, load_winner(row, params.winners_in_scratch, middle)) >= ahead_from) {
                low = middle + 1u;
            } else {
                high = middle;
            }
        }
        store_winner(row, 1u - params.winners_in_scratch, (slot & ~block) + low - other, column);
    }
}
