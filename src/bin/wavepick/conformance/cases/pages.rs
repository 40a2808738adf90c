//! Top-k through a page table, on every path that writes entries.

use wavepick::probe::QUAD_ROWS_PER_WINNER;

use super::*;
use crate::conformance::case::Pages;

pub(super) fn each(tier: Tier, sink: Sink) {
    stated(&mut |case| sink(case.prepared_for(1, 100)));
    let many = 2 * QUAD_ROWS_PER_WINNER;
    // The rows that it is prepared for, the columns and k: one for each native kernel.
    let paths = [
        [300, 4000, 8000, LONG].map(|columns| (1, columns, 1)).to_vec(),
        [100, 250, 500].map(|columns| (many, columns, 2)).to_vec(),
        [100, 512, 1000, 2048].map(|columns| (1, columns, 20)).to_vec(),
        [3000, 16_000, 20_000, LONG].map(|columns| (1, columns, 250)).to_vec(),
        [3000, 16_000, 20_000, LONG].map(|columns| (1, columns, 300)).to_vec(),
        vec![(1, 20_000, 5000)],
        if tier == Tier::Full {
            vec![(1, LONG, 50), (1, LONG, 2048), (600, 8000, 512)]
        } else {
            vec![]
        },
    ];
    let rng = &mut Rng::with_seed(6);
    for (turn, (rows, columns, k)) in paths.concat().into_iter().enumerate() {
        let mut orders = vec![TopK::new(k)];
        if tier == Tier::Full && k > 20 {
            orders.push(TopK::new(k).any_order(true).log_sum_exp(1.0));
            orders.push(TopK::new(k).smallest(true).index_order(true));
        }
        for (options, kind) in orders.iter().flat_map(|own| (0..4).map(move |kind| (own, kind))) {
            let page_size = [64, 1, 48, 16][(turn + kind) % 4];
            let (has_map, is_spoiled) = (kind % 2 == 1, kind >= 2 && !options.any_order);
            let case = random(ELEMENTS[turn % 3], columns, options, page_size, has_map, rng);
            sink(if is_spoiled { spoiled(case, rng) } else { case }.prepared_for(rows, columns));
        }
    }
}

/// Index `i` has the score `i`, and a page holds two.
fn rising(name: &str, entries: &[u32], width: usize, map: Option<&[u32]>) -> Case {
    let shape = Shape::new(entries.len().checked_div(width).unwrap_or(2), width);
    let (entries, map) = (entries.to_vec(), map.map(<[_]>::to_vec));
    let case = Case::top_k(name, Matrix::repeated(2, &[0.0, 1.0, 2.0, 3.0, 4.0]), TopK::new(3));
    Case { pages: Some(Pages { entries, shape, page_size: 2, page_count: 10, map }), ..case }
}

fn with_pages(mut case: Case, change: impl FnOnce(&mut Pages)) -> Case {
    case.pages.as_mut().map(change);
    case
}

fn stated(add: Sink) {
    let table = [9, 0, 4, 1, 2, 3];
    add(rising("a page table", &table, 3, None).gives_indices([8, 1, 0, 6, 5, 4]));
    add(rising("a table map", &table, 3, Some(&[1, 0])).gives_indices([6, 5, 4, 8, 1, 0]));
    let case = rising("a table's row for a sequence", &table[..3], 3, None).with_lengths(vec![3]);
    let sequences = Sequences { rows_each: 2, compression: 1 };
    add(Case { sequences, ..case }.gives_indices([19, 18, NONE, 0, 19, 18]));
    let case = rising("pages count from a row's start", &table, 3, None);
    add(Case { starts: Some(vec![3, 9]), ..case }.gives_indices([19, 18, NONE, NONE, NONE, NONE]));
    let case = rising("padding that no winner reaches", &[NONE, 0, 4], 3, Some(&[0, NONE]));
    add(case.with_lengths(vec![5, 0]).gives_indices([8, 1, 0, NONE, NONE, NONE]));
    let last = (1 << 30) - 1;
    let case = rising("the last places", &[0, last, last], 3, Some(&[0, 0]));
    let places = [2 * last, 2 * last + 1, 2 * last].repeat(2);
    add(with_pages(case, |own| own.page_count = 1 << 30).gives_indices(places));

    let (ok, bad) = (Status::OK, Status::BAD_MAP);
    let mut fault = |case: Case, places: [u32; 6], statuses: [Status; 2]| {
        add(case.where_answer(move |own| own.indices == places && own.page_statuses == statuses));
    };
    for entry in [10, 1 << 31, NONE] {
        let case = rising(&format!("a page of {entry}"), &[9, entry, 4, 1, 2, 3], 3, None);
        fault(case, [8, NONE, NONE, 6, 5, 4], [bad, ok]);
    }
    for entry in [1, 1 << 30, NONE] {
        let case = rising(&format!("a table's row of {entry}"), &table, 3, Some(&[0, entry]));
        let case = with_pages(case, |own| own.shape = Shape::new(1, 3));
        fault(case, [8, 1, 0, NONE, NONE, NONE], [ok, bad]);
    }
    fault(rising("a narrow table", &table[..4], 2, None), [NONE, 1, 0, NONE, 3, 2], [bad; 2]);
    fault(rising("a table of no entries", &[], 0, None), [NONE; 6], [bad; 2]);

    let sound = |name| rising(name, &table, 3, None);
    add(rising("a table of too few rows", &table[..3], 3, None).gives_error("page_table"));
    add(rising("a table of too many rows", &table, 2, None).gives_error("page_table"));
    add(rising("a short table map", &table, 3, Some(&[0])).gives_error("table_map"));
    add(with_pages(sound("a short table"), |own| own.entries.truncate(5)).gives_error("page_table"));
    add(with_pages(sound("empty pages"), |own| own.page_size = 0).gives_error("page_size"));
    let huge = with_pages(sound("too many places"), |own| own.page_count = (1 << 30) + 1);
    add(huge.gives_error("page_count"));
    for (name, options) in [("k", TopK::new(0)), ("values", TopK::new(3).values(true))] {
        let case = Case { operation: Operation::TopK(options), ..sound("pages with such options") };
        add(case.gives_error(name));
    }
}

/// Three sequences of three rows in a shuffled cache. A binding takes a few rows, and ends within one.
fn random(
    element: ElementType,
    columns: usize,
    options: &TopK,
    page_size: usize,
    has_map: bool,
    rng: &mut Rng,
) -> Case {
    let shape = Shape::new(3, columns.div_ceil(page_size));
    let shape = shape.with_stride(shape.columns + 3).with_offset(5);
    let mut entries = Vec::from_iter(0..shape.extent() as u32);
    rng.shuffle(&mut entries);
    let map = has_map.then(|| (0..9).map(|_| rng.u32(..3)).collect());
    let pages = Pages { page_count: entries.len(), entries, shape, page_size, map };

    let name = format!("pages of {page_size}, map {has_map}, {columns} {element:?}, {options:?}");
    let matrix = rows::matrix(element, &PATTERNS[..9], columns, options.k, rng);
    let mut case = Case::top_k(name, matrix, options.clone());
    case.starts = Some((0..9).map(|row| row % 2 * row).collect());
    case.sequences = Sequences { rows_each: 3, compression: 1 };
    case.device.binding_limit = Some(17 * columns as u64 + 512);
    let lengths = vec![columns as i32, 2, rng.i32(3..columns as i32)];
    Case { pages: Some(pages), ..case.with_lengths(lengths) }
}

/// Half of the pages in the table's first row are none of the cache's.
fn spoiled(case: Case, rng: &mut Rng) -> Case {
    with_pages(Case { name: format!("bad {}", case.name), ..case }, |own| {
        for entry in &mut own.entries[own.shape.offset..][..own.shape.columns] {
            *entry = [*entry, *entry, own.page_count as u32, NONE][rng.usize(..4)];
        }
    })
}
