//! Times many points behind one warm-up.

use std::time::Duration;

use anyhow::Result;

use crate::workloads::timer::{
    BUSY_FOR, Batch, Batches, MOST_BATCHES, how_many, in_safe_submits, median,
};

/// Each point gets this many batches, after one that fills the cache.
const BATCHES_A_POINT: usize = 5;
/// With their warm-up, so many points fit one submit, and wgpu's 2,048 timed passes.
const MOST_TIME_A_SUBMIT: Duration = Duration::from_millis(600);
const MOST_POINTS_A_SUBMIT: usize = 64;

/// The median time of each point. The job after theirs is the flush alone.
pub fn time_points(run: &Batches, flushed: &[bool]) -> Result<Vec<Duration>> {
    // Until their times are known, each has a submit of its own.
    let singly: Vec<_> = (0..flushed.len()).map(|job| Batch { job, turns: 1 }).collect();
    let once = in_safe_submits(run, &singly, |_| BUSY_FOR)?;
    let batch = |job: usize| Batch::filled(job, once[job]);
    // A flushed batch is followed by as many flushes alone, so that drift and overhead cancel.
    let sample = |job: usize| {
        let flush = flushed[job].then(|| Batch { job: flushed.len(), ..batch(job) });
        Vec::from_iter([batch(job)].into_iter().chain(flush))
    };
    let cost = |job: usize| {
        once[job] * (batch(job).turns as usize * sample(job).len() * (1 + BATCHES_A_POINT)) as u32
    };
    // The slowest job fills the time with the fewest commands.
    let Some(warming) = (0..once.len()).max_by_key(|&job| once[job]).map(batch) else {
        return Ok(Vec::new());
    };
    let warming_time = run(&[warming])?[0];
    let warm_up = how_many(BUSY_FOR * 2 / 3, warming_time, 0, MOST_BATCHES);
    // A flush alone takes less than the slowest job.
    let likely = |batch: &Batch| match *batch == warming {
        true => warming_time,
        false => *once.get(batch.job).unwrap_or(&once[warming.job]) * batch.turns as u32,
    };

    let mut medians = Vec::new();
    while medians.len() < once.len() {
        let (first, mut spent) = (medians.len(), Duration::ZERO);
        let fits = |&job: &usize| {
            spent += cost(job);
            job == first || spent <= MOST_TIME_A_SUBMIT
        };
        let jobs: Vec<_> =
            (first..once.len()).take(MOST_POINTS_A_SUBMIT).take_while(fits).collect();
        let mut batches = vec![warming; warm_up];
        batches.extend(jobs.iter().flat_map(|&job| sample(job).repeat(1 + BATCHES_A_POINT)));
        let mut times = in_safe_submits(run, &batches, likely)?.into_iter().skip(warm_up);
        for job in jobs {
            let mut next = || times.next().unwrap_or_default();
            let mut net = || if flushed[job] { next().saturating_sub(next()) } else { next() };
            let samples = (0..=BATCHES_A_POINT).map(|_| net()).collect::<Vec<_>>().split_off(1);
            medians.push(median(samples) / batch(job).turns as u32);
        }
    }
    Ok(medians)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Jobs of so many µs, on a card that is six times slower for the first 300 ms of a submit, and
    /// slow on a new job.
    fn card(jobs: &[u64]) -> Batches<'_> {
        Box::new(|batches| {
            let (mut busy, mut last_job) = (Duration::ZERO, usize::MAX);
            let time = |&Batch { job, turns }: &Batch| {
                let slowness = if busy < Duration::from_millis(300) { 6 } else { 1 };
                let cold = if std::mem::replace(&mut last_job, job) == job { 0 } else { 3 };
                let time = Duration::from_micros((jobs[job] * turns + cold) * slowness);
                busy += time;
                time
            };
            let times: Vec<_> = batches.iter().map(time).collect();
            assert!(times.len() <= 2048 && busy < Duration::from_secs(2), "{busy:?}");
            Ok(times)
        })
    }

    #[test]
    fn a_time_leaves_out_the_slow_clock_the_cold_cache_and_the_flush() {
        let times = time_points(&card(&[5, 188, 40, 180]), &[false, true, false]).unwrap();
        assert_eq!(times, [5, 8, 40].map(Duration::from_micros));
    }

    #[test]
    fn many_points_or_slow_ones_take_several_submits() {
        for jobs in [Vec::from_iter(1..=1000), Vec::from_iter(20_000..20_195)] {
            let times = time_points(&card(&jobs), &vec![false; jobs.len()]).unwrap();
            assert!(times.into_iter().eq(jobs.iter().copied().map(Duration::from_micros)));
        }
        // The card fails a submit that is too long, as six turns of this would be.
        assert_eq!(time_points(&card(&[300_000]), &[false]).unwrap().len(), 1);
    }
}
