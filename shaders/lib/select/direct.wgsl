// Which rows a shortlist reads directly, though its plan has run maxima for longer ones.

#import load/row

// DIRECT_VALUES take one round, and runs save nothing once the best k of them are all of the row.
fn needs_maxima(k: u32) -> bool {
    return row.length > max(DIRECT_VALUES, 8u * RUN_OCTETS * k);
}
