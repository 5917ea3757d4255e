//! What the names of task files say.

use std::path::Path;

/// Tells a task's text from a mistyped path, which must not cost tokens.
pub fn is_sentence(argument: &str, workdir: &Path) -> bool {
    let path = Path::new(argument);
    let in_a_folder =
        argument.contains('/') && workdir.join(path).parent().is_some_and(Path::is_dir);
    if argument.ends_with('/') || (in_a_folder && is_markdown(path)) {
        return false;
    }
    // Some scripts put no spaces between words.
    let unspaced = !argument.contains(|char: char| char.is_ascii_alphabetic());
    argument.trim().contains(char::is_whitespace) || (unspaced && !argument.is_ascii())
}

pub fn is_markdown(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown")
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn origin(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).display().to_string()
}

/// Orders `2` before `10`, and pays no heed to case.
pub fn natural_key(name: &str) -> Vec<(bool, usize, Vec<u8>)> {
    let name = name.to_lowercase();
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| {
        if !run[0].is_ascii_digit() {
            return (true, 0, run.to_vec());
        }
        let digits: Vec<_> = run.iter().copied().skip_while(|&digit| digit == b'0').collect();
        (false, digits.len(), digits)
    })
    .collect()
}
