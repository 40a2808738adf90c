//! A flag's list, written out or in a file: `1,2`, `1 2`, `[1, 2]` or `@FILE`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};

/// The longest history.
const MOST_ITEMS: usize = 1 << 22;
/// Room for that, indented.
const LONGEST_FILE: u64 = 64 << 20;

/// Parses one item, or says what it is not.
type Parser<T> = fn(&str) -> Result<T, &'static str>;

/// Parses a whole list.
type Reader<T> = dyn Fn(&str) -> Result<Vec<T>, String> + Send + Sync;

/// A file is read later, so that its faults are a bad file's and not the command line's.
#[derive(Clone)]
pub enum List<T> {
    Items(Vec<T>),
    InFile(PathBuf, Arc<Reader<T>>),
}

pub fn of<T: 'static>(item: Parser<T>) -> impl Fn(&str) -> Result<List<T>, String> + Clone {
    move |text| List::new(text, Arc::new(move |text| items(text, item)))
}

pub fn of_sequences(text: &str) -> Result<List<Vec<u32>>, String> {
    List::new(text, Arc::new(sequences))
}

impl<T> List<T> {
    fn new(text: &str, reader: Arc<Reader<T>>) -> Result<Self, String> {
        match text.strip_prefix('@') {
            Some(path) => Ok(Self::InFile(path.into(), reader)),
            None => reader(text).map(Self::Items),
        }
    }
}

impl<T: Clone> List<T> {
    pub fn items(&self) -> Result<Vec<T>> {
        match self {
            Self::Items(items) => Ok(items.clone()),
            Self::InFile(path, reader) => {
                read(path, &**reader).with_context(|| format!("cannot read {}", path.display()))
            }
        }
    }
}

/// The items of all the times that a flag was given, or `None` if it never was.
pub fn joined<T: Clone>(lists: &[List<T>]) -> Result<Option<Vec<T>>> {
    let all = lists.iter().map(List::items).collect::<Result<Vec<_>>>()?;
    Ok((!lists.is_empty()).then(|| all.concat()))
}

fn read<T>(path: &Path, reader: &Reader<T>) -> Result<Vec<T>> {
    let mut bytes = Vec::new();
    let size = File::open(path)?.take(LONGEST_FILE + 1).read_to_end(&mut bytes)?;
    ensure!(size as u64 <= LONGEST_FILE, "it is past the limit of {LONGEST_FILE} bytes for a list");
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_damaged && !text.contains('\0'), "it is not text or JSON");
    reader(&text).map_err(|cause| anyhow!(cause))
}

fn items<T>(text: &str, item: Parser<T>) -> Result<Vec<T>, String> {
    // A tokenizer gives a batch of one, in two pairs of brackets.
    let mut text = text.trim();
    while let Some(inner) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        text = inner.trim();
    }
    let parse = |word: &str| {
        item(word).map_err(|kind| {
            format!("{:?} is not {kind}", word.chars().take(40).collect::<String>())
        })
    };
    let words = text.split_terminator(',').map(str::trim).flat_map(|part| {
        // Spaces part items too, but for those around a bias's `=`.
        let is_one = part.is_empty() || part.matches('=').count() == 1;
        is_one.then_some(part).into_iter().chain(part.split_whitespace().filter(move |_| !is_one))
    });
    within_limit(words)?.map(parse).collect()
}

fn within_limit<Items: Iterator + Clone>(items: Items) -> Result<Items, String> {
    match items.clone().nth(MOST_ITEMS) {
        Some(_) => Err(format!("the list is past the limit of {MOST_ITEMS} items")),
        None => Ok(items),
    }
}

/// Each pair of innermost brackets holds one, or with no brackets each line.
fn sequences(text: &str) -> Result<Vec<Vec<u32>>, String> {
    if text.matches('[').count() != text.matches(']').count() {
        return Err("its brackets are not in pairs".into());
    }
    let has_brackets = text.contains('[');
    let parts = text.split(if has_brackets { ['[', ']'] } else { ['\n', '\r'] });
    // A spreadsheet fills its shorter lines with commas.
    let parts = parts.map(|part| part.trim_matches(|own: char| own == ',' || own.is_whitespace()));
    let parts = within_limit(parts.filter(|part| !part.is_empty()))?;
    let all = parts.map(|part| items(part, token)).collect::<Result<Vec<_>, _>>()?;
    if !has_brackets && all.len() > 1 && all.iter().all(|own| own.len() == 1) {
        let choice = "write [1, 2] for one sequence, or [[1], [2]] for several";
        return Err(format!("a column of ids can be read in two ways; {choice}"));
    }
    Ok(all)
}

/// An id that fits no vocabulary, such as a negative placeholder, becomes `NONE` and is ignored.
pub fn token(text: &str) -> Result<u32, &'static str> {
    // `np.savetxt` writes whole numbers as floats.
    let id = text.parse().ok().filter(|id: &f64| id.fract() == 0.0).ok_or("a token id")?;
    Ok(u32::try_from(id as i64).unwrap_or(wavepick::NONE))
}

pub fn bias(text: &str) -> Result<(u32, f32), &'static str> {
    let (id, amount) = text.split_once('=').ok_or("ID=AMOUNT")?;
    token(id.trim()).ok().zip(amount.trim().parse().ok()).ok_or("ID=AMOUNT")
}

pub fn length(text: &str) -> Result<i32, &'static str> {
    text.parse().map_err(|_| "a length")
}

/// −1 is no seed, as in llama.cpp and vLLM. Any other below 0 counts down from 2⁶⁴, as in PyTorch.
pub fn seed(text: &str) -> Result<Option<u64>, &'static str> {
    match text.parse::<i64>() {
        Ok(-1) => Ok(None),
        Ok(seed) => Ok(Some(seed as u64)),
        Err(_) => text.parse().map(Some).map_err(|_| "a whole number of up to 64 bits"),
    }
}
