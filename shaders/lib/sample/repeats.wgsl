// How many tokens before each of the history's match its end: the Z-algorithm, backwards.
//
// A thread takes a run of places. The match that reaches furthest tells it how the places inside
// begin, so it compares each token about once, however repetitive the text. A length is at most
// LONGEST_MATCH, and no match passes the tokens that are held.

#import workgroup/subgroup
#import sample/history

// The lengths at the places nearest the end.
var<workgroup> near_lengths: array<u32, LONGEST_MATCH>;

// The match that reaches furthest back, by its first place and the one past it.
struct Furthest {
    start: u32,
    end: u32,
}

fn extend_match(history: History, start: u32, known: u32, most: u32) -> u32 {
    let limit = min(most, history.held - start);
    var length = known;
    while (length < limit && token_back(history, start + length) == token_back(history, length)) {
        length++;
    }
    return length;
}

// A barrier must come between this and `match_length`.
fn note_near_lengths(history: History, most: u32) {
    for (var start = thread + 1u; start < min(most, history.held); start += THREADS) {
        near_lengths[start] = extend_match(history, start, 0u, most);
    }
}

// For this thread's places in turn, which run from 1 to `held`. It may leave any out.
fn match_length(history: History, start: u32, most: u32, furthest: ptr<function, Furthest>) -> u32 {
    var known = 0u;
    if (start < (*furthest).end) {
        known = min(near_lengths[start - (*furthest).start], (*furthest).end - start);
    }
    let length = extend_match(history, start, known, most);
    if (start + length > (*furthest).end) {
        *furthest = Furthest(start, start + length);
    }
    return length;
}
