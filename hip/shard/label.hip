// Writes the header of a shard's record for top-k, whose other words top-k itself writes.
//
// The host has checked that the record has room for it.

#include "../lib/base/layout.h"

DEVICE void shard_label(const Arguments& args) {
    if (thread_index() != 0) return;
    args.record[SENT_SETTINGS] = args.params.agreed;
    args.record[SENT_LISTS] = 0;
    args.record[SENT_FIRST] = args.params.shard_first;
    args.record[SENT_TOKENS] = args.params.shard_tokens;
}
