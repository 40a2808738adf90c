//! The flags of `wavepick sample` that the page's sliders and the golden tokens use.

use std::str::FromStr;

use wasm_bindgen::JsError;
use wavepick::Sampling;

pub struct Flags {
    pub request: Sampling,
    pub position: u32,
    pub draws: u32,
    pub allowed: Option<Vec<usize>>,
}

fn list<T: FromStr>(text: &str) -> Result<Vec<T>, T::Err> {
    text.split(',').map(str::parse).collect()
}

fn bias(entry: &str) -> Result<(u32, f32), JsError> {
    let (token, amount) = entry.split_once('=').unwrap_or((entry, ""));
    Ok((token.parse()?, amount.parse()?))
}

impl FromStr for Flags {
    type Err = JsError;

    fn from_str(text: &str) -> Result<Self, JsError> {
        let (mut request, mut position, mut draws, mut allowed) = (Sampling::new(), 0, 1, None);
        for flag in text.split("--").skip(1) {
            let (name, value) = flag.trim().split_once(' ').unwrap_or((flag, ""));
            match name {
                "temperature" => request = request.temperature(value.parse()?),
                "top-k" => request = request.top_k(value.parse()?),
                "top-p" => request = request.top_p(value.parse()?),
                "min-p" => request = request.min_p(value.parse()?),
                "order" => request = request.order(value.parse()?),
                "seed" => request = request.seed(value.parse()?),
                "stream" => request = request.stream(value.parse()?),
                "history" => request = request.history(&list(value)?),
                "prompt-length" => request = request.prompt_length(value.parse()?),
                "repetition-penalty" => request = request.repetition_penalty(value.parse()?),
                "frequency-penalty" => request = request.frequency_penalty(value.parse()?),
                "presence-penalty" => request = request.presence_penalty(value.parse()?),
                "bias" => {
                    request =
                        request.bias(&value.split(',').map(bias).collect::<Result<Vec<_>, _>>()?)
                }
                "position" => position = value.parse()?,
                "draws" => draws = value.parse::<u32>()?.max(1),
                "allow" => allowed = Some(list(value)?),
                _ => return Err(JsError::new(&format!("the page has no flag --{name}"))),
            }
        }
        Ok(Self { request, position, draws, allowed })
    }
}
