//! A script's requests as an engine's arrays, in place of slots.

use wavepick::{Array, NONE, NumberType, Setting, SettingArrays, Shape};

use super::script::Script;
use super::settings::Sampling;

/// How the arrays lie. A setting that all the requests agree on is shared, unless `is_all_arrays`.
#[derive(Clone, Debug, Default)]
pub(super) struct Layout {
    pub is_all_arrays: bool,
    /// Integers are of 64 bits. Seeds are so wherever they need it.
    pub is_wide: bool,
    /// Every other array is mapped, and holds the requests last first. Rows have gaps.
    pub is_scattered: bool,
    /// Whether those two go for the settings after the index map as well.
    pub has_extras: bool,
    /// (setting, row, number): another spelling of what a request has, or a fault.
    pub respelt: Vec<(Setting, usize, i64)>,
}

/// The arrays' bytes, and what to make of them.
pub(super) struct Tables {
    shared: wavepick::Sampling,
    one_stream: bool,
    pub arrays: Vec<(Setting, Vec<u8>, NumberType, Shape, bool)>,
}

/// Whether one call on arrays can do what a script does.
pub(super) fn can_take(script: &Script) -> bool {
    let Script { requests, options, .. } = script;
    let is_alike = |own: &Sampling| {
        let kinds = |any: &Sampling| (any.order, any.log_probs, any.prompt_length.is_some());
        kinds(own) == kinds(&requests[0])
            && [own.bias.len(), own.stop_tokens.len(), own.dry_breakers.len()]
                .iter()
                .all(|&n| n <= 1024)
    };
    let is_one_step = matches!(&script.steps[..], [rows] if *rows == (0..requests.len()));
    let uses_slots = options.chain || options.verify || script.slot_map.is_some();
    let changes = script.edits.len() + script.garbage.len() + script.noise.len();
    is_one_step
        && !uses_slots
        && changes == 0
        && !requests.is_empty()
        && requests.iter().all(is_alike)
}

fn numbers(request: &Sampling, setting: Setting) -> Vec<i64> {
    let count = |count: usize| count.min(u32::MAX as usize) as i64;
    let bits = |value: f32| i64::from(value.to_bits() as i32);
    let token = |&token: &u32| if token == NONE { -1 } else { token.into() };
    vec![match setting {
        Setting::Temperature => bits(request.temperature),
        Setting::TopP => bits(request.top_p),
        Setting::MinP => bits(request.min_p),
        Setting::RepetitionPenalty => bits(request.repetition_penalty),
        Setting::FrequencyPenalty => bits(request.frequency_penalty),
        Setting::PresencePenalty => bits(request.presence_penalty),
        Setting::TopK => count(request.top_k),
        Setting::PenaltyWindow => count(request.penalty_window),
        Setting::MaxTokens => count(request.max_tokens),
        Setting::HistoryLength => count(request.history.len()),
        Setting::MinTokens => count(request.min_tokens),
        Setting::PromptLength => return Vec::from_iter(request.prompt_length.map(count)),
        Setting::Stream => request.stream.into(),
        Setting::Position => request.position.unwrap_or(request.history.len() as u32).into(),
        Setting::Seed => request.seed as i64,
        Setting::History => return request.history.iter().map(token).collect(),
        Setting::StopTokens => return request.stop_tokens.iter().map(token).collect(),
        Setting::BiasTokens => return request.bias.iter().map(|(own, _)| token(own)).collect(),
        Setting::BiasAmounts => return request.bias.iter().map(|&(_, own)| bits(own)).collect(),
        Setting::State => bits(request.state.unwrap_or(f32::NAN)),
        Setting::LogitScale => bits(request.logit_scale),
        Setting::SoftCap => bits(request.soft_cap),
        Setting::GuidanceScale => bits(request.guidance_scale),
        Setting::DryMultiplier => bits(request.dry_multiplier),
        Setting::DryBase => bits(request.dry_base),
        Setting::TopNSigma => bits(request.top_n_sigma),
        Setting::TypicalP => bits(request.typical_p),
        Setting::XtcProbability => bits(request.xtc_probability),
        Setting::XtcThreshold => bits(request.xtc_threshold),
        Setting::EpsilonCutoff => bits(request.epsilon_cutoff),
        Setting::EtaCutoff => bits(request.eta_cutoff),
        Setting::DynatempRange => bits(request.dynatemp_range),
        Setting::DynatempExponent => bits(request.dynatemp_exponent),
        Setting::MirostatTau => bits(request.mirostat_tau),
        Setting::MirostatEta => bits(request.mirostat_eta),
        Setting::AdaptiveTarget => bits(request.adaptive_target),
        Setting::AdaptiveDecay => bits(request.adaptive_decay),
        Setting::DryWindow => count(request.dry_window),
        Setting::DryAllowedLength => count(request.dry_allowed_length),
        Setting::NoRepeatNgram => count(request.no_repeat_ngram),
        Setting::MinKeep => count(request.min_keep),
        Setting::Mirostat => count(request.mirostat),
        Setting::IndexMap => return Vec::new(),
        list => {
            let place = list as usize - Setting::DryBreakers as usize;
            return request.rule_lists()[place].iter().map(token).collect();
        }
    }]
}

impl Tables {
    pub fn new(requests: &[Sampling], layout: &Layout) -> Self {
        let (count, mut arrays) = (requests.len(), Vec::new());
        let has_positions = requests.iter().any(|request| request.position.is_some());
        let has_history = requests.iter().any(|request| !request.history.is_empty());
        let counts_streams = (0..).zip(requests).all(|(row, request)| {
            (request.seed, request.stream)
                == (requests[0].seed, requests[0].stream.wrapping_add(row))
        });
        for &setting in Setting::ALL {
            let mut rows = Vec::from_iter(requests.iter().map(|request| numbers(request, setting)));
            let mut is_mapped = layout.is_scattered && arrays.len() % 2 == 0;
            if setting == Setting::IndexMap && layout.is_scattered {
                (rows, is_mapped) = ((0..count as i64).rev().map(|row| vec![row]).collect(), false);
            }
            let respelt = Vec::from_iter(layout.respelt.iter().filter(|(own, ..)| *own == setting));
            respelt.iter().for_each(|&&(_, row, number)| rows[row][0] = number);
            let differs = rows.iter().any(|row| *row != rows[0]);
            // An array of an extra needs its stage, even if all its numbers are off.
            let is_asked = (layout.is_all_arrays || layout.is_scattered)
                && (setting <= Setting::IndexMap || layout.has_extras);
            let is_wanted = is_asked || !respelt.is_empty();
            let is_array = match setting {
                Setting::HistoryLength => has_history && (differs || is_wanted),
                Setting::Position => (has_positions && differs) || is_wanted,
                Setting::Stream => (differs && !counts_streams) || is_wanted,
                _ => differs || is_wanted || setting.is_list(),
            };
            let width = rows.iter().map(Vec::len).max().unwrap_or(0);
            if !is_array || width == 0 {
                continue;
            }
            if is_mapped {
                rows.reverse();
            }
            let gap = usize::from(layout.is_scattered && setting != Setting::IndexMap);
            // A list that all share is one row.
            rows.truncate(if differs || is_wanted { count } else { 1 });
            let shape = Shape::new(rows.len(), width).with_stride(width + gap).with_offset(gap);
            // As a float, the padding is a NaN.
            let mut all = vec![-1; shape.extent() as usize];
            for (place, row) in rows.iter().enumerate() {
                all[gap + place * shape.stride..][..row.len()].copy_from_slice(row);
            }
            let wraps = |number: i64| match setting {
                Setting::Stream | Setting::Position => true,
                Setting::TopK
                | Setting::PenaltyWindow
                | Setting::MaxTokens
                | Setting::DryWindow => number == 0xFFFF_FFFF,
                _ => false,
            };
            let fits = all.iter().all(|&number| i32::try_from(number).is_ok() || wraps(number));
            let narrow =
                Vec::from_iter(all.iter().flat_map(|&number| (number as i32).to_le_bytes()));
            let (bytes, number) = match setting.is_float() {
                true => (narrow, NumberType::F32),
                false if fits && !layout.is_wide => (narrow, NumberType::I32),
                false => (bytemuck::cast_slice(&all).to_vec(), NumberType::I64),
            };
            arrays.push((setting, bytes, number, shape, is_mapped));
        }
        let shared = requests[0].clone().history(&[]).bias(&[]).stop_tokens(&[]).dry_breakers(&[]);
        let shared =
            shared.dry_breaker_sequences(&[]).banned_sequences(&[]).stop_sequences(&[]).build();
        Self { shared, one_stream: !counts_streams, arrays }
    }

    /// `list` gives the bytes of the array of that number, wherever they now lie.
    pub fn build<List>(&self, list: impl Fn(usize) -> List) -> SettingArrays<List> {
        let shared = SettingArrays::new(self.shared.clone()).one_stream(self.one_stream);
        self.arrays.iter().enumerate().fold(shared, |all, (place, own)| {
            let &(setting, _, number, shape, is_mapped) = own;
            all.with(setting, Array::new(list(place), number, shape).mapped(is_mapped))
        })
    }
}
