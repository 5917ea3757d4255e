//! Devices as Linux shows them: a folder each, with a file for each figure.

use std::fs;
use std::path::{Path, PathBuf};

pub const CLASSES: &str = "/sys/class";

pub struct Device(PathBuf);

impl Device {
    pub fn all_in(folder: &Path) -> Vec<Self> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.sort();
        paths.into_iter().map(Self).collect()
    }

    pub fn parts(&self, folder: &str) -> Vec<Self> {
        Self::all_in(&self.0.join(folder))
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.0.join(name)).unwrap_or_default().trim().to_owned()
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.text(name).parse().ok()
    }

    /// A figure that the kernel gives in millionths.
    pub fn units(&self, name: &str) -> Option<f64> {
        Some(self.number(name)?.abs() / 1e6)
    }
}

/// Makes a device from `file=text` words, with `_` for a space in a text.
#[cfg(test)]
pub fn add(classes: &Path, device: &str, files: &str) {
    for (file, text) in files.split(' ').filter_map(|pair| pair.split_once('=')) {
        let path = classes.join(device).join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{}\n", text.replace('_', " "))).unwrap();
    }
}
