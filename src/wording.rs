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

/// With an ellipsis in place of what is over `most` characters.
pub fn cut(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.into(),
    }
}

pub fn listed(items: &[String]) -> String {
    match items.split_at_checked(MAX_LISTED) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => items.join(", "),
    }
}

/// Ends text from elsewhere, so that another sentence can follow it.
pub fn sentence(text: &str) -> String {
    let text = text.trim_end();
    if text.ends_with(['.', '?', '!', '…']) { text.into() } else { format!("{text}.") }
}

/// The one of `known` that `word` is a part or a misspelling of.
pub fn nearest<'a>(word: &str, known: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    let word = format!("{word:.80}").trim().to_lowercase();
    let allowed = word.len() / 4;
    let distance = |it: &&str| strsim::osa_distance(&word, &it.to_lowercase());
    let alike = known.clone().filter(|it| it.len().abs_diff(word.len()) <= allowed);
    let close = alike.min_by_key(distance).filter(|it| distance(it) <= allowed);
    close.or_else(|| known.into_iter().find(|it| word.len() > 3 && it.starts_with(&word)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_text_that_is_cut_ends_in_an_ellipsis() {
        assert_eq!(
            ["héllo", "héllo!", "héll o"].map(|it| super::cut(it, 5)),
            ["héllo", "héllo…", "héll…"]
        );
    }
}
