//! The manual against the product and the tree.

mod links;
mod map;
mod reference;

use std::path::{Path, PathBuf};

fn in_tree(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Each file with this extension under a path of the tree, and its text.
fn files(under: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let paths = ignore::Walk::new(in_tree(under)).map(|entry| entry.unwrap().into_path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|it| it == extension));
    wanted.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}
