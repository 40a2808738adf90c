// Counts, in workgroup memory, how a request's window, bias and minimum touch each token of a tile.
//
// Every tile reads the whole of the lists, and drops the ids outside it. The window is clamped to
// the ring's capacity, and a draft to the rows of its sequence.

#import sample/min_length
#import load/tile

// A token's touch is these flags, and how often it came after the prompt.
const IN_PROMPT = 0x20000000u;
const STOPS_TOO_SOON = 0x40000000u;
const HAS_BIAS = 0x80000000u;

var<workgroup> touches: array<atomic<u32>, TILE>;

// The tile's first token, and how many of its tokens the row has.
var<private> tile_first: u32;
var<private> tile_size: u32;

// A flag of 0 counts the token.
fn touch(token: u32, flag: u32) {
    let place = token - tile_first;
    if (place < tile_size) {
        if (flag == 0u) {
            atomicAdd(&touches[place], 1u);
        } else {
            atomicOr(&touches[place], flag);
        }
    }
}

// `index` counts from the start of the whole history.
fn touch_by_history(token: u32, index: u32) {
    touch(token, select(0u, IN_PROMPT, index < own_slot.header.prompt_length));
}

// The ring's last `count` tokens. Few are in the tile, so they are sifted sixteen at a time first.
fn touch_by_ring(count: u32) {
    let capacity = params.ring_capacity;
    let oldest = own_slot.header.length - count;
    let oldest_place = oldest % capacity;
    // The first and last quads of the window, and the last of the ring, may be used only in part.
    let ring_quads = divide_up(capacity, 4u);
    let quads = min(count / 4u + 3u, ring_quads);
    for (var first = thread; first < quads; first += 4u * THREADS) {
        var inside = 0u;
#unroll step 4
        let unwrapped = oldest_place / 4u + min(first + step * THREADS, quads - 1u);
        let quad = min(unwrapped, unwrapped - ring_quads);
        let offsets = slots[first_ring_quad() + quad] - tile_first;
        let size = select(0u, tile_size, first + step * THREADS < quads);
#unroll i 4
        inside |= select(0u, 1u << (4u * step + i), offsets[i] < size);
#endunroll
#endunroll
        for (; inside != 0u; inside &= inside - 1u) {
            let bit = firstTrailingBit(inside);
            let unwrapped = oldest_place / 4u + first + bit / 4u * THREADS;
            let quad = min(unwrapped, unwrapped - ring_quads);
            let place = 4u * quad + bit % 4u;
            let age = min(place - oldest_place, place - oldest_place + capacity);
            if ((place < capacity) & (age < count)) {
                touch_by_history(slots[first_ring_quad() + quad][bit % 4u], oldest + age);
            }
        }
    }
}

// The window is the end of the ring's tokens, and then the draft's earlier ones.
fn count_touches() {
#unroll step 8
    atomicStore(&touches[step * THREADS + thread], 0u);
#endunroll
    atomicStore(&has_other_token, 0u);
    workgroupBarrier();

    let length = own_slot.header.length;
    let window = min(own_slot.header.window, params.ring_capacity);
    let from_draft = min(own_slot.drafted, window);
    let from_ring = min(window - from_draft, length);
    if (from_ring != 0u) {
        touch_by_ring(from_ring);
    }
#if READS_DRAFTS
    if (thread < from_draft) {
        let token = drafts[params.drafts_at + batch_row() - thread - 1u];
        touch_by_history(token, history_length() - thread - 1u);
    }
#endif
    if (history_length() < own_slot.header.min_length && has_stop_token(tile_first, tile_size)) {
        seek_other_token();
        for (var entry = thread; entry < request.stop_count; entry += THREADS) {
            touch(stop_token(entry), STOPS_TOO_SOON);
        }
    }
    for (var entry = thread; entry < request.bias_count; entry += THREADS) {
        touch(bias_token(entry), HAS_BIAS);
    }
    workgroupBarrier();
}
