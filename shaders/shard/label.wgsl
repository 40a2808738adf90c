// Writes the header of a shard's record for top-k, whose other words top-k itself writes.
//
// The host has checked that the record has room for it.

#import workgroup/subgroup

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    if (thread == 0u) {
        record[params.record_at + SENT_SETTINGS] = params.agreed;
        record[params.record_at + SENT_LISTS] = 0u;
        record[params.record_at + SENT_FIRST] = params.shard_first;
        record[params.record_at + SENT_TOKENS] = params.shard_tokens;
    }
}
