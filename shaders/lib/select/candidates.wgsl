// Up to CAPACITY columns of a row and their keys, in workgroup memory, and sorting them.

#import base/key
#import workgroup/subgroup

var<workgroup> candidate_columns: array<u32, CAPACITY>;
var<workgroup> candidate_keys: array<u32, CAPACITY>;

// Bitonic sort into rank order. CAPACITY is a power of two, so the padded list fits.
fn sort_candidates(count: u32) {
    let size = 2u << firstLeadingBit(max(count, 2u) - 1u);
    for (var entry = count + thread; entry < size; entry += THREADS) {
        candidate_keys[entry] = KEY_PADDING;
        candidate_columns[entry] = NONE;
    }
    workgroupBarrier();
    for (var block = 2u; as_uniform(block <= size); block *= 2u) {
        for (var gap = block / 2u; gap > 0u; gap /= 2u) {
            for (var pair = thread; pair < size / 2u; pair += THREADS) {
                let a = 2u * pair - (pair & (gap - 1u));
                let b = a + gap;
                let keys = vec2(candidate_keys[a], candidate_keys[b]);
                let columns = vec2(candidate_columns[a], candidate_columns[b]);
                let b_first = keys.y + u32(columns.y < columns.x) > keys.x;
                if (b_first == ((a & block) == 0u)) {
                    candidate_keys[a] = keys.y;
                    candidate_keys[b] = keys.x;
                    candidate_columns[a] = columns.y;
                    candidate_columns[b] = columns.x;
                }
            }
            workgroupBarrier();
        }
    }
}
