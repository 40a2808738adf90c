// Copies a tile of a shard's logits to its record, whole words at a time. The first tile also writes the
// header.
//
// The host has checked that the record has room for the shard's columns.

#import sample/request
#import shard/print

const_assert TILE_VALUES == 8u * THREADS;

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    let first = invocation.group.x * (TILE_VALUES / PER_WORD) + thread;
    if (row.length != 0u) {
        var words: Octet;
#unroll i 8
        let word = first + i / PER_WORD * THREADS;
        let bits = load_bits(row, min(word * PER_WORD + i % PER_WORD, row.length - 1u));
        words[i / PER_WORD / 4u][i / PER_WORD % 4u] |= bits << (i % PER_WORD * 16u);
#endunroll
#unroll i 8
        let word = first + i * THREADS;
        if ((i < 8u / PER_WORD) & (word * PER_WORD < row.length)) {
            record[record_start(row.index) + SENT_HEADER + word] = words[i / 4u][i % 4u];
        }
#endunroll
    }
    workgroupBarrier();
    if (as_uniform(invocation.group.x == 0u)) {
        let request = open_request(row);
        write_header(request.slot, row.index, request.early_refusal, 0u);
    }
}
