use std::path::Path;

use regex::Regex;

use super::files;

/// As GitHub names a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|it| it.is_alphanumeric() || " -_".contains(*it));
    String::from_iter(kept).trim().replace(' ', "-").to_lowercase()
}

fn leads_somewhere(from: &Path, link: &str) -> bool {
    let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
    let path = if file.is_empty() { from.into() } else { from.with_file_name(file) };
    let has_heading = || {
        let page = std::fs::read_to_string(&path).unwrap();
        page.lines().any(|line| line.starts_with('#') && anchor(line) == wanted)
    };
    path.exists() && (wanted.is_empty() || has_heading())
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let code = Regex::new(r"(?s)```.*?```|`[^`\n]*`").unwrap();
    let link = Regex::new(r"\]\(([^):\s]+)\)").unwrap();
    let (mut broken, mut count) = (Vec::new(), 0);
    for root in ["README.md", "CONTRIBUTING.md", "SECURITY.md", "docs"] {
        for (path, page) in files(root, "md") {
            for found in link.captures_iter(&code.replace_all(&page, "")) {
                count += 1;
                if !leads_somewhere(&path, &found[1]) {
                    broken.push(format!("{}: {}", path.display(), &found[1]));
                }
            }
        }
    }
    assert!(broken.is_empty() && count > 200, "of {count} links: {broken:#?}");
}
