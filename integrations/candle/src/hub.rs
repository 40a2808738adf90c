//! Finding a model's files, in a folder or on the Hugging Face hub.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientSync, split_id};
use indicatif::{ProgressBar, ProgressStyle};

/// A download shows a progress bar, and stays in the hub's usual cache.
pub fn find(source: &str, file: &str) -> Result<PathBuf> {
    if Path::new(source).is_dir() {
        return Ok(Path::new(source).join(file).canonicalize()?);
    }
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes} of {total_bytes}")?;
    let bar = ProgressBar::no_length().with_style(style).with_message(file.to_owned());
    let (owner, name) = split_id(source);
    let model = HFClientSync::new()?.model(owner, name);
    let path = model.download_file().filename(file).progress(Bar(bar.clone())).send();
    bar.finish_and_clear();
    path.context("it is no folder, and the hub did not serve it")
}

struct Bar(ProgressBar);

impl ProgressHandler for Bar {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        match event {
            DownloadEvent::Start { total_bytes, .. } => self.0.set_length(*total_bytes),
            DownloadEvent::Progress { files } => {
                files.iter().for_each(|file| self.0.set_position(file.bytes_completed));
            }
            DownloadEvent::AggregateProgress { bytes_completed, .. } => {
                self.0.set_position(*bytes_completed);
            }
            DownloadEvent::Complete => {}
        }
    }
}
