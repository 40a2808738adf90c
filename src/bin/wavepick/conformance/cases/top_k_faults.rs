//! Kinds of fault that have shipped in other libraries' top-k and argmax, with their answers.

use wavepick::LogSumExp;

use super::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    // A fault may hide in one path only, so each case is also prepared as a long row.
    let mut on_both_paths = |make: &dyn Fn() -> Case| {
        sink(make());
        let case = make().prepared_for(1, LONG);
        sink(Case { name: format!("{}, as a long row", case.name), ..case });
    };
    ranking(&mut on_both_paths);
    layout(&mut on_both_paths);
    sizes(tier, sink);
    replays(sink);
    normalisers(sink);
    refusals(sink);
}

type Twice<'a> = &'a mut dyn FnMut(&dyn Fn() -> Case);

fn best(name: &str, values: &[f32], k: usize) -> Case {
    Case::top_k(name, Matrix::row(values), TopK::new(k).values(true))
}

fn ranking(add: Twice) {
    add(&|| best("ties at the cut", &[1.0, 5.0, 5.0, 5.0, 0.0], 2).gives_indices([1, 2]));
    add(&|| best("all equal", &[7.0; 1025], 3).gives_indices([0, 1, 2]));
    for (columns, second) in [(1025, 1024), (20_000, 19_999)] {
        let mut values = vec![0.0; columns];
        (values[33], values[second]) = (1.0, 1.0);
        add(&|| best("ties across workgroups", &values, 1).gives_indices([33]));
    }
    for nan in [NAN, -NAN, f32::from_bits(0x7F80_0001), f32::from_bits(u32::MAX)] {
        let values = [1.0, nan, 3.0, nan];
        add(&|| best("NaN ranks last", &values, 4).gives_indices([2, 0, 1, 3]));
        add(&|| best("NaN loses to -inf", &[nan, -INF], 1).gives_indices([1]));
        let smallest = TopK::new(4).smallest(true).values(true);
        add(&|| {
            Case::top_k("NaN ranks last among the smallest", Matrix::row(&values), smallest.clone())
                .gives_indices([0, 2, 1, 3])
        });
    }
    add(&|| best("only NaN", &[NAN, -NAN], 1).gives_indices([0]));
    add(&|| best("only -inf", &[-INF, -INF], 1).gives_indices([0]));
    add(&|| best("very negative", &[-40000.0, -39999.0], 1).gives_indices([1]));
    for tile in [8, 32, 2048, 8192] {
        let mut values = vec![-INF; tile + 1];
        values[tile] = 0.0;
        add(&|| best("a real -inf beats padding", &values, 3).gives_indices([tile as u32, 0, 1]));
    }
    add(&|| {
        best("signed zero", &[-0.0, 0.0, -1.0], 2)
            .where_answer(|answer| answer.indices == [0, 1] && answer.values == [1 << 31, 0])
    });
    add(&|| best("subnormals", &[1e-45, -1e-45, 0.0, 3e-45], 4).gives_indices([3, 0, 2, 1]));
    for element in ELEMENTS {
        let matrix = Matrix::new(element, &[-2.0, -0.5, 0.25, 1.0, -1.0], Shape::new(1, 5));
        let name = format!("{element:?} keys");
        add(&|| {
            Case::top_k(&name, matrix.clone(), TopK::new(3).values(true)).gives_indices([3, 2, 1])
        });
    }
    add(&|| best("k at the length", &[1.0, 3.0, 2.0], 3).gives_indices([1, 2, 0]));
    add(&|| best("k past the length", &[1.0, 3.0, 2.0], 5).gives_indices([1, 2, 0, NONE, NONE]));
    add(&|| best("k of 0", &[1.0, 3.0, 2.0], 0).gives_indices([]));
    for k in [1, 3] {
        add(&|| best("no columns", &[], k).gives_indices(vec![NONE; k]));
        let no_rows = Matrix::new(ElementType::F32, &[], Shape::new(0, 5));
        add(&|| Case::top_k("no rows", no_rows.clone(), TopK::new(k)).gives_indices([]));
    }
}

fn layout(add: Twice) {
    let argmax = |name: &str, matrix: &Matrix| Case::top_k(name, matrix.clone(), TopK::new(1));
    let values = [1.0, 2.0, 3.0, 99.0, 6.0, 5.0, 4.0, 99.0];
    let strided = Matrix::new(ElementType::F32, &values, Shape::new(2, 3).with_stride(4));
    add(&|| argmax("stride", &strided).gives_indices([2, 0]));
    for element in ELEMENTS {
        let values = [99.0, 0.0, 1.0, 2.0, 3.0, 4.0, 9.0, 8.0, 7.0, 6.0, 5.0];
        let unaligned = Matrix::new(element, &values, Shape::new(2, 5).with_offset(1));
        add(&|| argmax(&format!("unaligned {element:?} rows"), &unaligned).gives_indices([4, 0]));
    }
    let identity: Vec<_> = (0..129 * 129).map(|at| f32::from(at % 130 == 0)).collect();
    add(&|| argmax("every lane can win", &Matrix::rows(129, &identity)).gives_indices(0..129));
}

fn sizes(tier: Tier, sink: Sink) {
    let consecutive =
        |count: u32| -> Vec<_> { (0..count).map(|i| f32::from_bits(0x3F80_0000 + i)).collect() };
    sink(best("a crowded bin", &consecutive(16_385), 2048).gives_indices((14_337..=16_384).rev()));
    for count in around((6..=13).map(|power| 1 << power)).into_iter().map(|count| count as u32) {
        let case = best(&format!("a bin of {count}"), &consecutive(count), 50);
        sink(case.prepared_for(1, LONG).gives_indices((count - 50..count).rev()));
    }
    let ascending: Vec<_> = (0..4096_u16).map(f32::from).collect();
    sink(best("large k", &ascending, 2051).gives_indices((2045..4096).rev()));
    sink(best("large k of zeros", &[0.0; 32_000], 32_000).gives_indices(0..32_000));

    let rows = 65_537;
    let alternating: Vec<_> = (0..2 * rows).map(|at| f32::from(at % 2 == at / 2 % 2)).collect();
    let case = Case::top_k("more rows than a grid", Matrix::rows(rows, &alternating), TopK::new(1));
    sink(case.gives_indices((0..rows as u32).map(|row| row % 2)));

    // 4,099 is odd, so these are the numbers below 8,192 in another order.
    let distinct: Vec<_> = (0..8192).map(|at| (at * 4099 % 8192) as f32).collect();
    let runs = if tier == Tier::Full { 100 } else { 10 };
    let matrix = Matrix::repeated(runs, &distinct);
    let case = Case::top_k("order ignores timing", matrix, TopK::new(2048).index_order(true));
    sink(
        case.gives_indices((0..runs).flat_map(|_| (0..8192).filter(|at| at * 4099 % 8192 >= 6144))),
    );
}

fn replays(sink: Sink) {
    let values = [1.0, 2.0, 3.0, 4.0, INF, INF, INF, INF, 8.0, 7.0, 6.0, 5.0];
    let mut case = Case::top_k("bad lengths on replay", Matrix::rows(3, &values), TopK::new(4));
    case.device.earlier_lengths = vec![vec![1, 2, 3]];
    let expected = [[3, 2, 1, 0], [NONE; 4], [0, 1, 2, 3]].concat();
    sink(case.with_lengths(vec![4, -4, 9]).gives_indices(expected));

    let ascending: Vec<_> = (0..LONG).map(|at| at as f32).collect();
    for k in [1, 50, 5000] {
        for lengths in [&[9][..], &[9, LONG as i32], &[9, LONG as i32, 9]] {
            let options = TopK::new(k).log_sum_exp(100.0);
            let name = format!("stale scratch, k = {k}, lengths {lengths:?}");
            let mut case = Case::top_k(name, Matrix::row(&ascending), options);
            let (&last, earlier) = lengths.split_last().expect("each list has a length");
            case.device.earlier_lengths = earlier.iter().map(|&length| vec![length]).collect();
            let expected = (0..last as u32).rev().chain(std::iter::repeat(NONE)).take(k);
            sink(case.with_lengths(vec![last]).gives_indices(expected));
        }
    }

    let ramp = Matrix::repeated(6, &ascending[..8]);
    for wide in [[false; 2], [false, true], [true, false], [true; 2]] {
        let spelt = |name: &str, has_ends| {
            let case = Case::top_k(format!("{name}, wide {wide:?}"), ramp.clone(), TopK::new(1));
            Case { spelling: Spelling { wide, has_ends }, ..case }
        };
        let starts = Some(vec![i32::MIN, 3, 8, i32::MAX, 7, 2]);
        let case = Case { starts: starts.clone(), ..spelt("extreme starts", false) };
        let case = case.with_lengths(vec![i32::MAX, i32::MAX, 1, i32::MAX, 1, i32::MIN]);
        sink(case.gives_indices([7, 4, NONE, NONE, 0, NONE]));

        let case = Case { starts, ..spelt("row ends", true) };
        let case = case.with_lengths(vec![3, i32::MAX, 9, i32::MAX, 6, 5]);
        sink(case.gives_indices([2, 4, NONE, NONE, NONE, 2]));

        let sequences = Sequences { rows_each: 3, compression: 2 };
        let case = Case { sequences, ..spelt("a length for each sequence", false) };
        sink(case.with_lengths(vec![2, 13]).gives_indices([NONE, NONE, 0, 4, 5, 5]));
    }
}

fn normalisers(sink: Sink) {
    let cases: [(&[f32], f32, f32, f32); 7] = [
        (&[1.0, NAN, 1.0], 0.5, 1.0, 2f32.ln()),
        (&[INF, 0.0, INF, INF], 1.0, INF, 3f32.ln()),
        (&[-INF, NAN], 1.0, -INF, -INF),
        (&[], 1.0, -INF, -INF),
        (&[f32::MAX, f32::MIN], f32::MAX, f32::MAX, (1.0 + (-2f32).exp()).ln()),
        (&[1e-45, 0.0], 1e-45, 1e-45, (1.0 + (-1f32).exp()).ln()),
        (&[-3e30, -3e30, -4e30], 1e-30, -3e30, 2f32.ln()),
    ];
    for (values, temperature, max, log_sum) in cases {
        let right = move |found: &LogSumExp| {
            found.max == max && (found.log_sum == log_sum || (found.log_sum - log_sum).abs() < 1e-4)
        };
        for columns in [8, LONG] {
            let options = TopK::new(0).smallest(true).log_sum_exp(temperature);
            let case =
                Case::top_k(format!("log-sum-exp of {values:?}"), Matrix::row(values), options);
            sink(
                case.prepared_for(1, columns)
                    .where_answer(move |answer| right(&answer.log_sum_exp[0])),
            );
        }
    }
}

fn refusals(sink: Sink) {
    let shaped = |name: &str, shape| {
        Case::top_k(name, Matrix::new(ElementType::F32, &[1.0; 8], shape), TopK::new(1))
    };
    for stride in [1 << 30, 1 << 31, usize::MAX / 2 + 1, usize::MAX] {
        sink(
            shaped("rows × stride passes 32 bits", Shape::new(3, 2).with_stride(stride))
                .gives_error("logits"),
        );
    }
    sink(
        shaped("a lone row's stride", Shape::new(1, 2).with_stride(usize::MAX)).gives_indices([0]),
    );
    sink(
        shaped("a wrapping offset", Shape::new(1, 2).with_offset(usize::MAX)).gives_error("logits"),
    );
    sink(shaped("one value too few", Shape::new(3, 3)).gives_error("logits"));
    sink(shaped("too many columns", Shape::new(1, usize::MAX)).gives_error("columns"));
    sink(shaped("too many rows", Shape::new(usize::MAX, 1).with_stride(0)).gives_error("rows"));

    let two_rows = |name| shaped(name, Shape::new(2, 4));
    sink(two_rows("too few lengths").with_lengths(vec![1]).gives_error("lengths"));
    sink(Case { starts: Some(vec![0]), ..two_rows("too few starts") }.gives_error("starts"));
    for (rows_each, compression, argument) in
        [(0, 1, "rows_per_sequence"), (3, 1, "rows_per_sequence"), (1, 0, "compression")]
    {
        let case =
            Case { sequences: Sequences { rows_each, compression }, ..two_rows("bad sequences") };
        sink(case.with_lengths(vec![1, 1]).gives_error(argument));
    }
    sink(best("an absurd k", &[1.0], usize::MAX).gives_error("k"));
    for temperature in [0.0, -1.0, INF, NAN] {
        let options = TopK::new(1).log_sum_exp(temperature);
        sink(
            Case::top_k("a bad temperature", Matrix::row(&[1.0]), options)
                .gives_error("log_sum_exp"),
        );
    }
}
