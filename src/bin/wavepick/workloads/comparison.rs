//! Backends side by side: which devices to time, and the table of their times.

use std::fmt;
use std::time::Duration;

use wavepick::{Backend, DeviceInfo};

use super::{Workload, micros};
use crate::report;

/// Times for the best card, through each of its backends. It displays as Markdown, to paste into a report.
#[derive(Debug)]
pub struct Comparison {
    devices: Vec<DeviceInfo>,
    lines: Vec<(Workload, Vec<Duration>)>,
}

/// A card that hides its slot is taken to be the other's.
fn is_same_card(a: &DeviceInfo, b: &DeviceInfo) -> bool {
    let slots = a.pci_slot.as_ref().zip(b.pci_slot.as_ref());
    a.kind == b.kind && slots.is_none_or(|(a, b)| a == b)
}

impl Comparison {
    /// Takes the first device through each backend that drives it, and the CPU.
    pub fn new(best_first: &[DeviceInfo]) -> Self {
        let mut devices = Vec::<DeviceInfo>::new();
        for device in best_first {
            let is_wanted = device.backend == Backend::Cpu || is_same_card(device, &best_first[0]);
            if is_wanted && devices.iter().all(|chosen| chosen.backend != device.backend) {
                devices.push(device.clone());
            }
        }
        Self { devices, lines: Vec::new() }
    }

    /// The devices to time.
    pub fn devices(&self) -> &[DeviceInfo] {
        &self.devices
    }

    /// Adds the time of a call on each of the devices.
    pub fn push(&mut self, workload: &Workload, times: Vec<Duration>) {
        self.lines.push((workload.clone(), times));
    }

    fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The places of wgpu and of HIP's kernels among the devices.
    fn rivals(&self) -> Option<(usize, usize)> {
        let place = |backend| self.devices.iter().position(|device| device.backend == backend);
        place(Backend::Wgpu).zip(place(Backend::Hip).or(place(Backend::Cuda)))
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rivals = self.rivals();
        let mut headings = vec!["workload".to_owned(), "shape".into()];
        headings.extend(self.devices.iter().map(|device| format!("{} µs", device.backend)));
        headings.extend(rivals.map(|_| "wgpu / hip".into()));

        let (mut lines, mut log_ratios) = (Vec::new(), 0.0);
        for (Workload { name, shape, .. }, times) in &self.lines {
            let mut cells = vec![name.to_string(), format!("{} × {}", shape.rows, shape.columns)];
            cells.extend(times.iter().copied().map(micros));
            let ratio = rivals.map(|(wgpu, hip)| times[wgpu].div_duration_f64(times[hip]));
            cells.extend(ratio.map(|ratio| format!("{ratio:.2}")));
            log_ratios += ratio.map_or(0.0, f64::ln);
            lines.push(cells);
        }
        writeln!(formatter, "{}\n", report::table(1, headings, lines))?;

        if rivals.is_some() && !self.is_empty() {
            let mean = (log_ratios / self.lines.len() as f64).exp();
            writeln!(
                formatter,
                "- geometric mean of wgpu / hip: {mean:.2}; above 1, HIP is faster"
            )?;
        }
        formatter.write_str(&report::versions(&self.devices))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use wavepick::DeviceKind;

    fn cpu() -> DeviceInfo {
        wavepick::Picker::cpu().device().clone()
    }

    fn card(backend: Backend, slot: &str) -> DeviceInfo {
        let mut card = cpu();
        (card.name, card.pci_slot) = (format!("card {slot}"), Some(slot.into()));
        (card.backend, card.kind) = (backend, DeviceKind::Discrete);
        card
    }

    fn report(devices: &[DeviceInfo]) -> String {
        let mut comparison = Comparison::new(devices);
        for (workload, micros) in crate::workloads::all().iter().zip([[5, 10], [2, 16]]) {
            comparison.push(workload, micros.map(Duration::from_micros).into());
        }
        comparison.to_string()
    }

    #[test]
    fn hip_is_compared_with_vulkan_on_its_own_card() {
        let report =
            report(&[card(Backend::Hip, "b"), card(Backend::Wgpu, "a"), card(Backend::Wgpu, "b")]);
        assert!(
            report.contains("| topk-codebook     | 1 × 4096 |    5.0 |    10.0 |       2.00 |"),
            "{report}"
        );
        assert!(
            report.contains("- wgpu: card b") && report.contains("wgpu / hip: 4.00"),
            "{report}"
        );
    }

    #[test]
    fn a_second_card_is_not_timed() {
        let cards = [card(Backend::Wgpu, "a"), card(Backend::Hip, "b"), cpu()];
        assert_eq!(Comparison::new(&cards).devices(), [cards[0].clone(), cpu()]);
    }
}
