//! The extras' validation, and which stages they turn on.

use super::setting::Extras;
use crate::{Error, Result, Sampling};

/// The values that an extra may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Valid {
    FiniteOrNan,
    Finite,
    NotNegative,
    Positive,
    UpToOne,
    Share,
    UpTo(u32),
}

impl Valid {
    fn check(self, name: &'static str, word: u32) -> Result<()> {
        let value = f32::from_bits(word);
        let (holds, requirement) = match self {
            Self::UpTo(most) if word > most => {
                return Err(Error::invalid(name, word, format!("at most {most}")));
            }
            Self::UpTo(_) => return Ok(()),
            Self::FiniteOrNan => (!value.is_infinite(), "finite, or NaN"),
            Self::Finite => (value.is_finite(), "finite"),
            Self::NotNegative => (value.is_finite() && value >= 0.0, "finite and at least 0"),
            Self::Positive => (value.is_finite() && value > 0.0, "finite and above 0"),
            Self::UpToOne => (value.is_finite() && value <= 1.0, "finite and at most 1"),
            Self::Share => ((0.0..=1.0).contains(&value), "from 0 to 1"),
        };
        holds.then_some(()).ok_or_else(|| Error::invalid(name, value, requirement))
    }
}

impl PartialEq for Extras {
    fn eq(&self, other: &Self) -> bool {
        self.words() == other.words()
    }
}

impl Extras {
    pub fn words(&self) -> &[u32] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }

    pub fn words_mut(&mut self) -> &mut [u32] {
        bytemuck::cast_slice_mut(std::slice::from_mut(self))
    }

    pub fn validate(&self) -> Result<()> {
        if *self == Self::DEFAULT {
            return Ok(());
        }
        let mut all = Self::TABLE.iter().zip(self.words());
        all.try_for_each(|((setting, valid), &word)| valid.check(setting.name(), word))?;
        if self.mirostat != 0 && self.has_adaptive_p() {
            let requirement = "below 0 beside mirostat, as both take the draw";
            return Err(Error::invalid("adaptive_target", self.adaptive_target, requirement));
        }
        Ok(())
    }

    pub fn is_guided(&self) -> bool {
        self.guidance_scale != 1.0
    }

    pub fn transforms(&self) -> bool {
        self.logit_scale != 1.0 || self.soft_cap != 0.0 || self.is_guided()
    }

    pub fn has_dry(&self) -> bool {
        self.dry_multiplier != 0.0 && self.dry_base >= 1.0 && self.dry_window != 0
    }

    pub fn has_xtc(&self) -> bool {
        self.xtc_probability != 0.0 && self.xtc_threshold <= 0.5
    }

    pub fn has_adaptive_p(&self) -> bool {
        self.adaptive_target >= 0.0
    }

    /// The name of the sampler that its state is for.
    pub fn stateful(&self) -> Option<&'static str> {
        let adaptive_p = self.has_adaptive_p().then_some("adaptive_target");
        adaptive_p.or((self.mirostat != 0).then_some("mirostat"))
    }

    pub fn started_state(&self) -> Option<f32> {
        Some(self.state).filter(|state| !state.is_nan())
    }
}

impl Sampling {
    /// Whether it has a filter or a draw for which the kept tokens are a range of the ranking, which is
    /// narrowed a stage at a time.
    pub(crate) fn is_ranged(&self) -> bool {
        let extras = &self.extras;
        extras.top_n_sigma > 0.0
            || extras.typical_p < 1.0
            || extras.has_xtc()
            || extras.epsilon_cutoff != 0.0
            || extras.eta_cutoff != 0.0
            || extras.dynatemp_range != 0.0
            || extras.stateful().is_some()
            || (extras.min_keep > 1 && self.filters_by_probability())
    }
}
