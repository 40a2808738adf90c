// A list of up to CAPACITY columns of the row in workgroup memory, and sorting it.

#import load/row

var<workgroup> list_columns: array<u32, CAPACITY>;
var<workgroup> list_keys: array<u32, CAPACITY>;

// Bitonic sort into rank order. CAPACITY is a power of two, so the padded list fits.
fn sort_list(count: u32) {
    let size = 2u << firstLeadingBit(max(count, 2u) - 1u);
    for (var entry = count + thread; entry < size; entry += THREADS) {
        list_keys[entry] = KEY_PADDING;
        list_columns[entry] = NONE;
    }
    workgroupBarrier();
    for (var block = 2u; block <= size; block *= 2u) {
        for (var gap = block / 2u; gap > 0u; gap /= 2u) {
            for (var pair = thread; pair < size / 2u; pair += THREADS) {
                let a = 2u * pair - (pair & (gap - 1u));
                let b = a + gap;
                let keys = vec2(list_keys[a], list_keys[b]);
                let columns = vec2(list_columns[a], list_columns[b]);
                let b_first = keys.y + u32(columns.y < columns.x) > keys.x;
                if (b_first == ((a & block) == 0u)) {
                    list_keys[a] = keys.y;
                    list_keys[b] = keys.x;
                    list_columns[a] = columns.y;
                    list_columns[b] = columns.x;
                }
            }
            workgroupBarrier();
        }
    }
}
