// What a workgroup selects from: the row's run maxima, or its values. With RUNS, the values are
// those of the listed runs only, which borrow `list_keys` until the columns are known.

#import list

struct Source {
    is_maxima: bool,
    octets: u32,
    // How many real keys it has at least, if that is below k.
    size: u32,
}

struct Fetched {
    raw: RawOctet,
    place: u32,
}

fn reads_maxima(source: Source) -> bool {
    return RUNS == 1u && source.is_maxima;
}

// How many octets a thread has in flight.
fn source_span(source: Source) -> u32 {
    return select(VALUE_SPAN, SPAN, reads_maxima(source));
}

// Only maxima reach the later steps of a span, so those need no code to read values.
fn at_step(source: Source, step: u32) -> Source {
    return Source(source.is_maxima || step >= VALUE_SPAN, source.octets, source.size);
}

// Where a source's octet lies among the maxima or in the row.
fn source_place(source: Source, octet: u32) -> u32 {
    if (octet >= source.octets) {
        return PAST_EVERY_ROW;
    }
    if (reads_maxima(source) || RUNS == 0u) {
        return octet;
    }
    return list_keys[octet / RUN_OCTETS] * RUN_OCTETS + octet % RUN_OCTETS;
}

fn source_fetch(source: Source, octet: u32) -> Fetched {
    var fetched = Fetched(RawOctet(), source_place(source, octet));
    if (!reads_maxima(source)) {
        fetched.raw = fetch_octet(fetched.place);
    } else if (octet < source.octets) {
        fetched.raw.words = load_maxima(octet);
    }
    return fetched;
}

fn source_keys(source: Source, fetched: Fetched) -> Octet {
    if (reads_maxima(source)) {
        return fetched.raw.words;
    }
    return decode_octet(fetched.raw, fetched.place);
}

// Maxima are written by whole tiles, so the last octet is padded.
fn load_maxima(octet: u32) -> Octet {
    let quad = (row.scratch + params.list_offset) / 4u + 2u * octet;
    return Octet(scratch[quad], scratch[quad + 1u]);
}
