// Writes words that come in the launch's own arguments. Unlike a copy from the host, that neither
// waits for the stream nor leaves a host pointer in a graph.
//
// The host keeps the count within the arguments, and the words within their buffer.

#include "lib/base/layout.h"

DEVICE void write_words(const Words& args) {
    for (u32 word = thread_index(); word < args.count; word += STREAM_THREADS) {
        args.destination[word] = args.words[word];
    }
}
