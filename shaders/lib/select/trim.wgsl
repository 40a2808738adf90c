// Trims a shortlist to exactly its best k, in column order. A thread holds ITEMS_PER_THREAD entries in a row.

#import select/entries
#import workgroup/compact

const ANY_ORDER = false;

// It calls the kernel's `keep_entry(slot, key, column)` for each, once all have been read.
fn trim_list(count: u32, k: u32) {
    let own = load_entries(thread * ITEMS_PER_THREAD, 1u, count);
    var cut = Cut(KEY_PADDING, 0u);
    if (count > k) {
        cut = cut_held(held_window(own.keys, ITEMS_PER_THREAD, KEY_PADDING), own.keys, ITEMS_PER_THREAD, k, k);
    }
    var marks = Marks(0u);
#unroll i ITEMS_PER_THREAD
    marks |= mark(own.keys[i], cut, i);
#endunroll
    let placement = place_marks(marks, cut, vec2(0u));
    var slot = placement.first_slot;
#unroll i ITEMS_PER_THREAD
    if ((placement.chosen & (1u << i)) != 0u) {
        keep_entry(slot, own.keys[i], own.columns[i]);
        slot++;
    }
#endunroll
}
