use regex::Regex;

use super::{files, in_tree};

#[test]
fn every_part_is_on_the_map_and_imports_only_those_below_it() {
    let page = std::fs::read_to_string(in_tree("docs/architecture.md")).unwrap();
    let (row, name) =
        (Regex::new(r"(?m)^\| `src/[^|]*").unwrap(), Regex::new(r"`src/(\w+)(\.rs)?`"));
    let (name, rows) = (name.unwrap(), row.find_iter(&page));
    let names = rows.flat_map(|row| name.captures_iter(row.as_str()));
    let map = Vec::from_iter(names.map(|found| found[1].to_owned()));
    let place = |part: &str| map.iter().position(|it| it == part);

    let path = Regex::new(r"crate::(\w+|\{[^;]*\})").unwrap();
    let (inner, word) = (Regex::new(r"::(\w+|\{[^{}]*\})").unwrap(), Regex::new(r"\w+").unwrap());
    let mut faults = std::collections::BTreeSet::new();
    for (file, text) in files("src", "rs") {
        let within = file.strip_prefix(in_tree("src")).unwrap().with_extension("");
        let part = within.iter().next().unwrap().to_str().unwrap();
        if place(part).is_none() && part != "main" {
            faults.insert(format!("src/{part} is not on the map"));
        }
        for found in path.captures_iter(&text) {
            for imported in word.find_iter(&inner.replace_all(&found[1], "")) {
                if place(imported.as_str()) < place(part) {
                    faults.insert(format!("{} imports {}", within.display(), imported.as_str()));
                }
            }
        }
    }
    assert!(faults.is_empty(), "against the map in docs/architecture.md: {faults:#?}");
}
