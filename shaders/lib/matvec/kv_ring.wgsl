// The ring of rows that attention reads.

#import workgroup/uniform

struct Ring {
    start: u32,
    count: u32,
}

// A start or a count that is out of range gives a count of 0.
fn read_ring(thread: u32) -> Ring {
    var start = params.given_start;
    var count = params.given_count;
    if (params.ring_at != NONE) {
        start = ring[params.ring_at];
        count = ring[params.ring_at + 1u];
    }
    let capacity = params.ring_capacity;
    let fits = (start < capacity) & (count <= min(capacity, MAX_RING_COUNT));
    return Ring(uniform_word(thread == 0u, start), uniform_word(thread == 0u, select(0u, count, fits)));
}

// Where four rows lie in `kv`, from row `first`. One past the count is the last.
fn row_starts(rows: Ring, first: u32) -> vec4<u32> {
    let places = rows.start + min(first + vec4(0u, 1u, 2u, 3u), vec4(rows.count - 1u));
    return params.weights_at + min(places, places - params.ring_capacity) * (params.width / 4u);
}

fn load_rows(at: vec4<u32>) -> mat4x4<f32> {
    return mat4x4(kv[at.x], kv[at.y], kv[at.z], kv[at.w]);
}
