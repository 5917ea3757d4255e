//! Names, counts and lists as they appear in sentences.

const MAX_SLUG_CHARS: usize = 40;
const MAX_LISTED: usize = 10;

/// A name that is easy to type and fits in a branch's.
pub fn slug(text: &str) -> String {
    let text = text.to_lowercase();
    let words = text.split(|char: char| !char.is_alphanumeric()).filter(|word| !word.is_empty());
    let slug: String = words.collect::<Vec<_>>().join("-").chars().take(MAX_SLUG_CHARS).collect();
    if slug.is_empty() { "tasks".into() } else { slug.trim_end_matches('-').into() }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn listed(items: &[String]) -> String {
    match items.split_at_checked(MAX_LISTED) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => items.join(", "),
    }
}
