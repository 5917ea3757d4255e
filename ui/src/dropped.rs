//! A terminal delivers dropped files as a paste of their paths, each in a way of its own.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use crate::text::plain;

/// Some hundreds of paths.
const LONGEST_DROP: usize = 64 << 10;

/// A path in one of these is nearly always meant as the path, on whichever machine.
const SYSTEM_FOLDERS: [&str; 12] = [
    "/bin",
    "/boot",
    "/dev",
    "/etc",
    "/lib",
    "/opt",
    "/private/etc",
    "/proc",
    "/sbin",
    "/sys",
    "/usr",
    "/var",
];
/// macOS keeps a screenshot in the first while its thumbnail can be dragged.
const TEMPORARY_FOLDERS: [&str; 2] = ["/var/folders", "/var/tmp"];

#[derive(Debug, Clone, PartialEq)]
pub struct LocalFile {
    pub path: PathBuf,
    pub size: u64,
    pub is_folder: bool,
}

impl LocalFile {
    pub fn name(&self) -> String {
        plain(&self.path.file_name().unwrap_or(self.path.as_os_str()).to_string_lossy())
    }

    /// Whether it is the system's, or hidden as keys and settings are. Such a file leaves this
    /// machine only if the person asks.
    pub fn is_private(&self, home: Option<&str>) -> bool {
        let is_hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
        let is_in = |folders: &[&str]| folders.iter().any(|folder| self.path.starts_with(folder));
        let home = home.filter(|home| *home != "/");
        self.path.file_name().is_some_and(is_hidden)
            || match home.and_then(|home| self.path.strip_prefix(home).ok()) {
                Some(within) => within.iter().any(is_hidden),
                None => is_in(&SYSTEM_FOLDERS) && !is_in(&TEMPORARY_FOLDERS),
            }
    }
}

/// The lists of absolute paths that the text could be, the likeliest first.
pub fn readings(text: &str) -> Vec<Vec<PathBuf>> {
    let text = text.trim();
    if text.len() > LONGEST_DROP || path(text.trim_start_matches(['\'', '"'])).is_none() {
        return Vec::new();
    }
    let lines = || text.split(['\r', '\n']).filter(|line| !line.is_empty());
    let by_line: Vec<_> = lines().map(str::to_owned).collect();
    let as_words = shlex::split(&by_line.join(" ")).unwrap_or_default();
    let side_by_side = lines().flat_map(|line| {
        let starts = line.match_indices(" /").map(|(at, _)| at + 1);
        let bounds: Vec<_> = [0].into_iter().chain(starts).chain([line.len() + 1]).collect();
        bounds.windows(2).map(|pair| line[pair[0]..pair[1] - 1].to_owned()).collect::<Vec<_>>()
    });
    let all = [by_line, as_words, side_by_side.collect()];
    let paths = all.iter().filter_map(|words| words.iter().map(|word| path(word)).collect());
    let mut paths: Vec<Vec<_>> = paths.collect();
    paths.retain(|reading| !reading.is_empty());
    paths.dedup();
    paths
}

fn path(word: &str) -> Option<PathBuf> {
    match word.strip_prefix("file://") {
        // A host's name may come before the path.
        Some(rest) => Some(unescaped(&rest[rest.find('/')?..])),
        None => Some(Path::new(word)).filter(|path| path.is_absolute()).map(Path::to_owned),
    }
}

fn unescaped(url_path: &str) -> PathBuf {
    let mut pieces = url_path.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_terminals_way_of_writing_a_drop_is_among_the_readings() {
        let (one, two) = (&["/a/my shot.png"][..], &["/a/my shot.png", "/b/é's.txt"][..]);
        for (text, paths) in [
            ("/a/my\\ shot.png ", one),
            ("'/a/my shot.png' ", one),
            ("\"/a/my shot.png\"", one),
            ("/a/my shot.png", one),
            ("file:///a/my%20shot.png\r\n", one),
            ("file://localhost/a/my%20shot.png", one),
            ("/a/my\\ shot.png /b/é\\'s.txt ", two),
            ("'/a/my shot.png' '/b/é'\\''s.txt'", two),
            ("/a/my shot.png\r/b/é's.txt", two),
            ("/a/my shot.png /b/é's.txt", two),
            ("file:///a/my%20shot.png file:///b/%C3%A9%27s.txt", two),
            ("file:///100%/%é", &["/100%/%é"]),
        ] {
            let paths: Vec<_> = paths.iter().map(PathBuf::from).collect();
            assert!(readings(text).contains(&paths), "{text:?}: {:?}", readings(text));
        }
    }

    #[test]
    fn other_text_has_no_reading() {
        for text in ["", " ", "cat /a", "shot.png", "~/a", "/a\rand more", "file://", "'"] {
            assert_eq!(readings(text), Vec::<Vec<PathBuf>>::new(), "{text:?}");
        }
    }

    #[test]
    fn the_systems_files_and_hidden_ones_are_private() {
        let is_private = |path: &str| {
            LocalFile { path: path.into(), size: 1, is_folder: false }.is_private(Some("/var/me"))
        };
        for path in ["/etc/hosts", "/var/log/syslog", "/var/me/.ssh/id_rsa", "/srv/app/.env"] {
            assert!(is_private(path), "{path}");
        }
        for path in ["/var/me/a.png", "/tmp/.x/a.png", "/var/folders/T/a.png", "/etcetera/a"] {
            assert!(!is_private(path), "{path}");
        }
    }
}
