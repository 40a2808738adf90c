//! Trees of drafts, which must give the text of plain decoding too.

use wavepick::probe::MAX_DRAFT;

use super::adjustments::random_masks;
use super::drafts::{COLUMNS, MASKS, Step, model, verified};
use super::*;

/// Each token of a draft, with its parent.
type Tree = Vec<(u32, u32)>;

pub(super) fn each(tier: Tier, sink: Sink) {
    // The quick tier has one set of kernels.
    let rooms: &[_] = if tier == Tier::Full { &[SHORT, LONG] } else { &[SHORT] };
    for &room in rooms {
        let mut add = |case: Case| {
            let case = Case { name: format!("{}, prepared for {room}", case.name), ..case };
            let staged = case.with(|script| {
                script.options = script.options.clone().history_rules(true).masks(true);
                script.options = script.options.clone().log_probs(3).promise_top_k(256);
            });
            sink(staged.prepared_for(1, room));
        };
        stated(&mut add);
        faults(&mut add);
        for seed in 0..if tier == Tier::Full { 12 } else { 2 } {
            let mut case = as_plain_decoding([1.0, 0.0][seed as usize % 2], 256, seed);
            // Parts of a few rows, which cut through trees.
            case.device.binding_limit = (seed % 4 == 0).then_some(30 * room as u64);
            add(case);
        }
    }
    for seed in (20..24).filter(|_| tier == Tier::Full) {
        let room = [SHORT, LONG][seed as usize % 2];
        sink(as_plain_decoding(1.0, 0, seed).prepared_for(1, room));
    }
    if tier == Tier::Full {
        let tree = vec![(0, NONE), (1, NONE), (1, 1)];
        let case = trees("a tree with no other stage", ones(4), vec![at(0.0)], &[vec![(0, tree)]]);
        sink(has_paths(case, vec![vec![1, 2]]));
    }
}

fn trees(name: &str, matrix: Matrix, requests: Vec<Sampling>, steps: &[Vec<(u32, Tree)>]) -> Case {
    let tokens = |(slot, tree): &(u32, Tree)| (*slot, tree.iter().map(|node| node.0).collect());
    let drafts = Vec::from_iter(steps.iter().map(|step| Step::from_iter(step.iter().map(tokens))));
    // The last row's entry is ignored, even though it points forwards.
    let parents =
        steps.iter().flatten().flat_map(|(_, tree)| tree.iter().map(|node| node.1).chain([999]));
    verified(name, matrix, requests, &drafts).with(|script| {
        (script.parents, script.options.trees) = (Some(parents.collect()), true);
        script.capacity.history = 300;
    })
}

fn has_paths(case: Case, paths: Vec<Vec<u32>>) -> Case {
    case.where_answer(move |answer| answer.paths == paths)
}

fn ones(rows: usize) -> Matrix {
    Matrix::repeated(rows, &[0.0, 3.5])
}

fn stated(add: Sink) {
    // Plain decoding goes 0, 1, 2, 3 under each of these rules. The wrong turns come first, and would
    // ban the right ones if a row saw every earlier token.
    let tree = vec![(2, NONE), (1, 0), (0, NONE), (3, 2), (3, 1), (1, 2), (0, 5), (2, 5)];
    let falling = || Matrix::repeated(9, &[4.0, 3.0, 2.0, 1.0]);
    let one = |name, request| trees(name, falling(), vec![request], &[vec![(0, tree.clone())]]);
    let penalised = at(0.0).presence_penalty(9.0).log_probs(LogProbs::Adjusted, 2);
    for (name, request) in [
        ("penalties follow a node's path", penalised.clone()),
        ("rules follow a node's path", at(0.0).no_repeat_ngram(1)),
    ] {
        add(one(name, request).where_answer(|answer| {
            answer.paths == [[2, 5, 7]] && answer.progress[0].history == [0, 1, 2, 3]
        }));
    }
    for (name, request, path) in [
        ("a stop token on a path", penalised.clone().stop_tokens(&[1]), vec![2]),
        ("a stop sequence on a path", penalised.clone().stop_sequences(&[&[0, 1, 2]]), vec![2, 5]),
        ("a stop sequence off a path", penalised.clone().stop_sequences(&[&[3, 2]]), vec![2, 5, 7]),
        ("the most tokens count a path", penalised.clone().max_tokens(3), vec![2, 5]),
        ("the least tokens count a path", penalised.stop_tokens(&[1]).min_tokens(2), vec![2]),
    ] {
        add(has_paths(one(name, request), vec![path]));
    }

    let twins = vec![(0, NONE), (1, NONE), (1, NONE), (1, 2), (NONE, 1)];
    let step = vec![(1, twins), (NONE, vec![(1, 7)]), (0, vec![])];
    let case = trees("the first of equal siblings", ones(9), vec![at(0.0); 2], &[step]);
    add(has_paths(case, vec![vec![1], vec![]]));
}

fn faults(add: Sink) {
    let chain =
        |length: usize| Tree::from_iter((0..length as u32).map(|at| (1, at.wrapping_sub(1))));
    let mut wide = vec![(0, NONE); MAX_DRAFT];
    wide[MAX_DRAFT - 1].0 = 1;
    let step = vec![(0, chain(MAX_DRAFT)), (1, chain(MAX_DRAFT + 2)), (2, wide)];
    let requests = vec![at(0.0).frequency_penalty(0.01); 3];
    let case = trees("the largest trees, and a larger", ones(3 * MAX_DRAFT + 5), requests, &[step]);
    add(case.where_answer(|answer| answer.accepted == [MAX_DRAFT, 0, 1]));

    for parent in [1, 2, 1 << 31, NONE - 1] {
        let bad = vec![(1, NONE), (0, parent), (1, 0)];
        let step = vec![(0, chain(1)), (1, bad), (2, chain(2))];
        let requests = vec![at(0.0).presence_penalty(0.1); 3];
        let case = trees(&format!("a parent of {parent}"), ones(9), requests, &[step]);
        let refused = Case { refused: true, ..case };
        add(refused.where_answer(|answer| match answer.is_from_device {
            true => {
                answer.statuses()[2..6] == [Status::BAD_MAP; 4]
                    && answer.progress.iter().map(|slot| slot.position).eq([2, 0, 3])
            }
            false => answer.blames("parents"),
        }));
    }
    let step = vec![(0, chain(1)), (1, chain(1)), (0, chain(1)), (7, chain(1))];
    let case = trees("a slot in two trees", ones(8), vec![at(0.0); 2], &[step]);
    add(has_paths(case, vec![vec![], vec![0], vec![], vec![]]));
}

/// Decodes each request plainly, then states that trees with some of that text in them give the same.
fn as_plain_decoding(temperature: f32, top_k: usize, seed: u64) -> Case {
    const STEPS: usize = 3;
    const NODES: usize = 14;
    let rng = &mut Rng::with_seed(seed);
    let (mut words, shape) = random_masks(MASKS, COLUMNS, rng);
    // Enough that the rules never ban them all.
    (0..MASKS).for_each(|mask| words[shape.offset + mask * shape.stride] |= !(1 << mask));
    let base = at(temperature).top_k(top_k).history(&[3, 1, 4]).frequency_penalty(0.4);
    let requests = [
        base.clone().repetition_penalty(1.3).dry_multiplier(0.8).dry_allowed_length(1),
        base.clone().penalty_window(2).presence_penalty(1.0).banned_sequences(&[&[1, 3], &[0, 0]]),
        base.top_p(0.9).no_repeat_ngram(2).log_probs(LogProbs::Final, 3),
    ]
    .map(|request| request.seed(rng.u64(..)));

    let plain_text = |mut request: Sampling| {
        for _ in 0..STEPS * (NODES + 1) {
            let (row, mask) = model(request.history[request.history.len() - 1]);
            let first = (mask != NONE).then(|| shape.offset + mask as usize * shape.stride);
            let mask = first.map(|first| &words[first..][..shape.columns]);
            request.append(oracle::draw(&row, mask, &request).token.expect("no mask bans all"));
        }
        request.history[2..].to_vec()
    };
    // Each starts with the prompt's last token.
    let texts = requests.clone().map(plain_text);

    let (mut values, mut mask_map, mut steps, mut paths) = (vec![], vec![], vec![], vec![]);
    let mut done = [0; 3];
    for _ in 0..STEPS {
        let mut step = Vec::new();
        for slot in [2, 0, 1] {
            let (text, mut tree, mut path) = (&texts[slot][done[slot]..], Tree::new(), Vec::new());
            for node in 0..rng.u32(..=NODES as u32) {
                let (token, parent) = match rng.u8(..3) {
                    0 => (text[path.len() + 1], path.last().copied().unwrap_or(NONE)),
                    _ => (rng.u32(..6), rng.u32(..=node).wrapping_sub(1)),
                };
                if (token, parent) == (text[path.len() + 1], *path.last().unwrap_or(&NONE)) {
                    path.push(node);
                }
                tree.push((token, parent));
            }
            for (row, mask) in [text[0]].into_iter().chain(tree.iter().map(|own| own.0)).map(model)
            {
                values.extend(row);
                mask_map.push(mask);
            }
            done[slot] += path.len() + 1;
            step.push((slot as u32, tree));
            paths.push(path);
        }
        steps.push(step);
    }

    let name = format!("trees at temperature {temperature}, seed {seed}");
    let case = trees(&name, Matrix::rows(mask_map.len(), &values), requests.to_vec(), &steps);
    let case = case.with(|script| {
        (script.masks, script.mask_map) = (Some((words, shape)), Some(mask_map));
        script.options.masks = true;
    });
    case.where_answer(move |answer| {
        let mut slots = answer.progress.iter().zip(&texts).zip(done);
        answer.paths == paths
            && slots.all(|((slot, text), done)| slot.history[2..] == text[..=done])
    })
}
