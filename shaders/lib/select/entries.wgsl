// A list's entries in registers, ITEMS_PER_THREAD for each thread. Past the list's end they are padding.

#import select/candidates
#import select/held

struct Entries {
    keys: Held,
    columns: Held,
}

// The list is not empty. No load is under a branch, where it would wait for the one before.
fn load_entries(first: u32, gap: u32, count: u32) -> Entries {
    var own = Entries();
#unroll i ITEMS_PER_THREAD
    own.columns[i] = list_columns[min(first + i * gap, count - 1u)];
    own.keys[i] = select(KEY_PADDING, load_key(own.columns[i]), first + i * gap < count);
#endunroll
    return own;
}
