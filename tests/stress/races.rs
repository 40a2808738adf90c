//! Calls follow each other with no wait, so a workgroup that finished a row too soon would give
//! another's winner. Only a real GPU runs enough workgroups at once to show that.

use wavepick::{ElementType, Logits, Picker, Shape, TopK};

use crate::rig::{Rig, gpu::TopKBuffers};

const CALLS: usize = 16;

fn race(rows: usize, k: usize, rounds: usize) {
    let (context, shape) = (Rig::new().context, Shape::new(rows, 100_000));
    let options = TopK::new(k);
    let prepared = context.prepare_top_k(ElementType::F32, shape, &options).unwrap();
    let scratch = context.create_buffer(prepared.scratch_bytes()).unwrap();
    let mut rng = fastrand::Rng::with_seed(k as u64);
    let values = Vec::from_iter((0..(rows + CALLS) * shape.columns).map(|_| rng.f32()));
    let logits = context.upload(&values).unwrap();
    let bytes = 4 * (rows * k) as u64;
    let indices = context.create_buffer(CALLS as u64 * bytes).unwrap();

    let (mut work, mut expected) = (Vec::new(), Vec::new());
    for call in 0..CALLS {
        let shape = shape.with_offset(call * 99_992);
        expected
            .extend(Picker::cpu().top_k(Logits::new(&values, shape), &options).unwrap().indices);
        let own = indices.slice(call as u64 * bytes..(call as u64 + 1) * bytes);
        let buffers = TopKBuffers::new(logits.slice(..), shape, own).scratch(scratch.slice(..));
        work.push(prepared.bind(&buffers).unwrap());
    }
    // A call that is recorded twice finds its tallies as it left them.
    work.push(work[CALLS - 1].clone());
    for round in 0..rounds {
        context.write(indices.slice(..), &vec![0_u32; expected.len()]).unwrap();
        context.run(&work).unwrap();
        let found: Vec<u32> = context.read(indices.slice(..)).unwrap();
        assert!(found == expected, "round {round} of {rows} rows, k = {k}");
    }
}

#[test]
fn a_workgroup_takes_over_only_what_its_own_call_wrote() {
    let rounds = std::env::var("WAVEPICK_RACE_ROUNDS").map_or(2, |text| text.parse().unwrap());
    for (rows, k) in [(1, 1), (6, 1), (1, 50), (6, 50), (3, 512)] {
        race(rows, k, rounds);
    }
}
