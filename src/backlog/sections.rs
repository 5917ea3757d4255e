//! A spec's body is plain Markdown, or `<spec>` around tagged sections of it.

use std::sync::LazyLock;

use regex::Regex;

const REQUIRED: [&str; 3] = ["objective", "functional_requirements", "guidelines"];
const OPTIONAL: [&str; 4] =
    ["non_functional_requirements", "constraints", "in_scope", "out_of_scope"];
const LONGEST_FENCE: usize = 8;

static TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^<(/?)([A-Za-z][\w-]{0,63})\s*>").expect("a fixed pattern"));

/// A section's name, as a tag would spell it, and its text.
pub type Section<'a> = (String, &'a str);

/// The problem, if any, is worded to follow the spec's name.
pub fn check(body: &str) -> Result<(), String> {
    tagged_part(body).map_or(Ok(()), |inside| tagged(inside).map(drop))
}

/// The tagged sections, or in plain Markdown what is under each heading.
pub fn of(body: &str) -> Vec<Section<'_>> {
    let tags = body.split_once("<spec>").and_then(|(_, inside)| tagged(inside).ok());
    tags.unwrap_or_else(|| headed(body))
}

pub fn is_tagged(body: &str) -> bool {
    tagged_part(body).is_some()
}

/// `Out of scope:` and `<out_of_scope>` both name `out_of_scope`.
pub fn key(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

fn tagged_part(body: &str) -> Option<&str> {
    body.trim_start_matches('\u{feff}').trim_start().strip_prefix("<spec>")
}

fn is_known(name: &str) -> bool {
    REQUIRED.contains(&name) || OPTIONAL.contains(&name)
}

/// The tag that `text` starts with: whether it closes, its name and its length.
fn tag(text: &str) -> Option<(bool, &str, usize)> {
    let (whole, [slash, name]) = TAG.captures(text)?.extract();
    Some((!slash.is_empty(), name, whole.len()))
}

fn tagged(mut rest: &str) -> Result<Vec<Section<'_>>, String> {
    let mut sections: Vec<Section> = Vec::new();
    loop {
        rest = rest.trim_start();
        let (name, length) = match tag(rest) {
            Some((true, "spec", length)) if rest[length..].trim().is_empty() => break,
            Some((true, "spec", length)) => return Err(stray(&rest[length..], "after </spec>")),
            Some((true, name, _)) => return Err(format!("has </{name}> with no <{name}>")),
            Some((false, name, length)) => (name, length),
            None if rest.is_empty() => return Err("does not end with </spec>; add it".into()),
            None => return Err(stray(rest, "outside its sections")),
        };
        if name == "spec" {
            return Err("has <spec> nested in <spec>; remove one".into());
        }
        if !is_known(name) {
            let known = [&REQUIRED[..], &OPTIONAL].concat().join(", ");
            return Err(format!("has the unknown tag <{name}>; use {known}"));
        }
        if sections.iter().any(|(seen, _)| seen == name) {
            return Err(format!("has <{name}> twice; merge the two"));
        }
        let (text, after) = section(name, &rest[length..])?;
        sections.push((name.into(), text.trim()));
        rest = after;
    }
    for name in REQUIRED {
        match sections.iter().find(|(seen, _)| seen == name) {
            None => return Err(format!("is missing <{name}>; add that section")),
            Some((_, "")) => return Err(format!("has an empty <{name}>; fill it in")),
            Some(_) => {}
        }
    }
    Ok(sections)
}

fn stray(text: &str, place: &str) -> String {
    let start = crate::text::printable(&format!("{:.40}", text.trim()));
    format!("has the stray text `{start}` {place}; move it into a section")
}

/// Splits at the section's closing tag. Other angle brackets, such as those of `Vec<u8>`, are
/// Markdown's, and so is a section's tag when it is quoted as code.
fn section<'a>(name: &str, text: &'a str) -> Result<(&'a str, &'a str), String> {
    let mut at = 0;
    while let Some(found) = text[at..].find(['<', '`']) {
        at += found;
        match tag(&text[at..]) {
            Some((true, closed, length)) if closed == name => {
                return Ok((&text[..at], &text[at + length..]));
            }
            Some((true, other, _)) if is_known(other) || other == "spec" => break,
            Some((false, other, _)) if is_known(other) || other == "spec" => {
                return Err(format!("has <{other}> nested in <{name}>; close <{name}> first"));
            }
            _ => at += code_length(&text[at..]).max(1),
        }
    }
    Err(format!("never closes <{name}>; add </{name}>"))
}

/// The length of the code span or fenced block that `text` starts with, else of its backticks.
fn code_length(text: &str) -> usize {
    // Bounded, so that runs of every length cannot each cost a search of the whole body.
    let ticks = text.bytes().take(LONGEST_FENCE).take_while(|&byte| byte == b'`').count();
    let (fence, rest) = text.split_at(ticks);
    let end = match ticks {
        0 => None,
        1 | 2 => rest.match_indices(['`', '\n']).next().filter(|it| it.1 == "`").map(|it| it.0),
        _ => rest.find(fence),
    };
    end.filter(|&end| rest[end..].starts_with(fence)).map_or(ticks, |end| end + 2 * ticks)
}

/// Each section runs to the next heading that is no deeper than its own.
fn headed(body: &str) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    // The depth, index and start of each section that has not ended.
    let mut open: Vec<(usize, usize, usize)> = Vec::new();
    let (mut at, mut fenced) = (0, false);
    for line in body.split_inclusive('\n') {
        fenced ^= ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        if let Some((depth, name)) = heading(line).filter(|_| !fenced) {
            while let Some((_, index, start)) = open.pop_if(|(outer, ..)| *outer >= depth) {
                sections[index].1 = body[start..at].trim();
            }
            open.push((depth, sections.len(), at + line.len()));
            sections.push((name, ""));
        }
        at += line.len();
    }
    for (_, index, start) in open {
        sections[index].1 = body[start..].trim();
    }
    sections
}

/// A `#` heading, or a line that holds a known section's name alone, such as `OUT OF SCOPE`.
fn heading(line: &str) -> Option<(usize, String)> {
    let text = line.trim_start_matches('#');
    match line.len() - text.len() {
        0 if line.len() > 40 || line.starts_with([' ', '\t', '-']) => None,
        0 => Some((usize::MAX, key(line))).filter(|(_, name)| is_known(name)),
        depth => text.starts_with(char::is_whitespace).then(|| (depth, key(text))),
    }
}
