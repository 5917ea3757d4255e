//! The little that a task's Markdown says about itself: front matter, a heading, a checklist.

use std::collections::HashMap;

pub struct Document<'a> {
    front_matter: &'a str,
    pub body: &'a str,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Self {
        let text = text.trim();
        let mut rules = lines_at(text).filter(|(_, line)| line.trim_end() == "---");
        if let (Some((0, open)), Some((end, close))) = (rules.next(), rules.next()) {
            let front_matter = &text[open.len()..end];
            // Prose between two rules is part of the task.
            let mut lines = front_matter.lines().filter(|line| !line.trim().is_empty());
            let is_empty = lines.clone().next().is_none();
            let first = lines.find(|line| !line.starts_with('#'));
            if is_empty || first.is_some_and(|line| line.contains(':')) {
                return Self { front_matter, body: text[end + close.len()..].trim() };
            }
        }
        Self { front_matter: "", body: text }
    }

    /// What follows a key of the front matter on its line, and the lines that continue it.
    fn entry(&self, key: &str) -> Option<(&'a str, impl Iterator<Item = &'a str>)> {
        let mut lines = self.front_matter.lines();
        let value = lines.find_map(|line| {
            let (name, value) = line.split_once(':')?;
            name.trim_end().eq_ignore_ascii_case(key).then_some(value.trim())
        })?;
        let more =
            lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '-', '#']));
        Some((value, more.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))))
    }

    /// A one-line value of the front matter.
    pub fn field(&self, key: &str) -> Option<&'a str> {
        scalar(self.entry(key)?.0)
    }

    /// A value of the front matter that may go on over several lines, as one.
    pub fn prose(&self, key: &str) -> Option<String> {
        let (first, more) = self.entry(key)?;
        scalar(&Vec::from_iter(scalar(first).into_iter().chain(more)).join(" ")).map(Into::into)
    }

    /// The values of `key: a`, `key: a, b`, `key: [a, b]`, or of the `- a` lines below `key:`.
    pub fn list(&self, key: &str) -> Vec<String> {
        let Some((first, more)) = self.entry(key) else { return Vec::new() };
        let mut values = Vec::new();
        for line in [first].into_iter().chain(more) {
            match line.strip_prefix('-') {
                Some(item) => values.extend(scalar(item)),
                None => values.extend(between_commas(line).into_iter().filter_map(scalar)),
            }
        }
        values.into_iter().map(str::to_owned).collect()
    }

    /// The first heading outside a code block.
    pub fn heading(&self) -> Option<String> {
        let (mut fenced, mut previous) = (false, "");
        for line in self.body.lines().map(str::trim_end) {
            fenced ^= ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
            let underlined = line.starts_with("==") && line.bytes().all(|byte| byte == b'=');
            let heading = if underlined { Some(previous) } else { heading(line) };
            if let Some(heading) = heading.filter(|heading| !fenced && !heading.is_empty()) {
                return Some(heading.to_owned());
            }
            previous = line.trim();
        }
        None
    }

    /// If the body is a checklist and headings alone, its open items with their indented lines.
    /// Each comes with a key that stays the same while other items are added or ticked.
    pub fn open_items(&self) -> Option<Vec<(String, String)>> {
        let mut items: Vec<(bool, String)> = Vec::new();
        for line in self.body.lines().map(str::trim_end) {
            if let Some((open, text)) = item(line) {
                items.push((open, text.to_owned()));
            } else if line.starts_with([' ', '\t']) {
                items.last_mut()?.1.extend(["\n", line]);
            } else if !line.is_empty() && heading(line).is_none() {
                return None;
            }
        }
        let mut seen = HashMap::new();
        let keyed = items.iter().filter_map(|(open, text)| {
            let line = text.lines().next()?;
            let key = match *seen.entry(line).and_modify(|count| *count += 1).or_insert(1) {
                1 => line.to_owned(),
                count => format!("{line} ({count})"),
            };
            open.then(|| (key, text.clone()))
        });
        (!items.is_empty()).then(|| keyed.collect())
    }
}

/// A value without its quotes or its comment.
fn scalar(value: &str) -> Option<&str> {
    let value = value.trim();
    let unquoted = ['"', '\''].into_iter().find_map(|quote| {
        value.strip_prefix(quote)?.rsplit_once(quote).map(|(inside, _)| inside.trim())
    });
    let value = unquoted.unwrap_or_else(|| value.split(" # ").next().unwrap_or(value).trim());
    let is_nothing = matches!(value, "" | ">" | ">-" | "|" | "|-" | "null" | "~");
    (!is_nothing && !value.starts_with("# ")).then_some(value)
}

/// Splits a line of a list at the commas that are outside quotes, and drops its brackets.
fn between_commas(line: &str) -> Vec<&str> {
    let (mut rest, mut values) = (line.strip_prefix('[').unwrap_or(line), Vec::new());
    loop {
        rest = rest.trim_start();
        let quote = rest.chars().next().filter(|first| matches!(first, '"' | '\''));
        let quoted = quote.and_then(|quote| rest[1..].find(quote)).map_or(0, |end| end + 2);
        let end = rest[quoted..].find([',', ']']).map_or(rest.len(), |end| end + quoted);
        values.push(&rest[..end]);
        match rest[end..].strip_prefix(',') {
            Some(more) if !rest[quoted..end].contains("# ") => rest = more,
            _ => return values,
        }
    }
}

/// Each line with its offset.
fn lines_at(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |offset, line| {
        let start = std::mem::replace(offset, *offset + line.len());
        Some((start, line))
    })
}

fn heading(line: &str) -> Option<&str> {
    let text = line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(char::is_whitespace)?;
    // A closing `#` stands apart, unlike the one in `C#`.
    Some(text.trim_end_matches('#').strip_suffix(' ').unwrap_or(text).trim())
}

/// Whether a checklist item is open, and its text.
fn item(line: &str) -> Option<(bool, &str)> {
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['.', ')']);
    let rest = line.strip_prefix(['-', '*', '+']).or(numbered)?;
    let (mark, text) = rest.trim_start().split_at_checked(3)?;
    let known = matches!(mark, "[ ]" | "[x]" | "[X]") && !text.starts_with('(');
    known.then(|| (mark == "[ ]", text.trim()))
}
