//! The logit scale, the soft cap and guidance.

use super::*;

pub(super) fn each(sink: Sink) {
    let sink: Sink = &mut |case| sink(with_every_stage(case));
    let row = [60.0, 15.0, -0.1, -INF, 3e38];
    let tanh = |logit: f32| (30.0 * (f64::from(logit) / 30.0).tanh()) as f32;
    let capped =
        |change: &dyn Fn(f32) -> f32| row.map(|own| if own == -INF { own } else { change(own) });
    let both = at(1.0).soft_cap(30.0).logit_scale(0.5);
    sink(adjusting(
        "a scale",
        &row,
        at(1.0).logit_scale(2.0),
        &[120.0, 30.0, -0.2, -INF, f32::MAX],
    ));
    let row_past_seam = [60.0, 15.0, -20.0, -INF, 3e38];
    let stated = [tanh(60.0), tanh(15.0), tanh(-20.0), -INF, 30.0];
    sink(adjusting("a cap", &row_past_seam, at(1.0).soft_cap(30.0), &stated));
    let near = |logit: f32| if logit.abs() < 0.2 { logit } else { tanh(logit) };
    sink(adjusting("a cap, then a scale", &row, both.clone(), &capped(&|own| near(own) / 2.0)));
    let sglang = both.order(Order::SGLANG);
    sink(adjusting("a scale, then a cap", &row, sglang, &capped(&|own| near(own / 2.0))));
    sink(adjusting("a cap far above the logits", &[1.0, 2.0], at(1.0).soft_cap(1e30), &[1.0, 2.0]));
    let biased = at(1.0).soft_cap(1.0).bias(&[(0, 5.0)]).history(&[1]).repetition_penalty(2.0);
    sink(adjusting("a cap comes before bias and penalties", &[99.0, 99.0], biased, &[6.0, 0.5]));
    sink(
        draws("a cap ties what it saturates", &[900.0, 999.0], &at(0.0).soft_cap(30.0), 1)
            .gives_tokens([0]),
    );
    let raw = at(1.0).soft_cap(1.0).bias(&[(0, 5.0)]).log_probs(LogProbs::Raw, 2);
    sink(draws("raw log-probabilities see the cap", &[99.0, 999.0], &raw, 1).where_answer(
        |answer| answer.draws[0].best.iter().all(|best| (best.log_prob.exp() - 0.5).abs() < 1e-4),
    ));

    let (own, other) =
        ([1.0, 2.0, -INF, 4.0, 3e38], Matrix::repeated(1, &[3.0, 2.0, 0.0, -INF, -3e38]));
    let case = adjusting(
        "guidance",
        &own,
        at(1.0).guidance_scale(3.0),
        &[-3.0, 2.0, -INF, 4.0, f32::MAX - 3e38],
    );
    sink(case.with_unconditional(other));
    let case =
        draws("a NaN among the unconditional logits", &[2.0, 1.0], &at(0.0).guidance_scale(2.0), 1);
    sink(case.with_unconditional(Matrix::repeated(1, &[NAN, 1.0])).where_answer(|answer| {
        (answer.draws[0].token, answer.draws[0].status) == (Some(1), Status::HAD_NAN)
    }));

    for (request, argument) in [
        (at(1.0).logit_scale(0.0), "logit_scale"),
        (at(1.0).soft_cap(-1.0), "soft_cap"),
        (at(1.0).guidance_scale(INF), "guidance_scale"),
    ] {
        sink(draws("a bad transform", &[0.0], &request, 1).gives_error(argument));
    }
}
