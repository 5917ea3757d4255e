//! The little that a task's Markdown says about itself: front matter, a heading, a checklist.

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
            let first = front_matter.lines().find(|line| !line.trim().is_empty());
            if first.is_none_or(|line| line.contains(':') && !line.starts_with('#')) {
                return Self { front_matter, body: text[end + close.len()..].trim() };
            }
        }
        Self { front_matter: "", body: text }
    }

    /// A one-line value of the front matter, without its quotes or its comment.
    pub fn field(&self, key: &str) -> Option<&'a str> {
        let mut pairs = self.front_matter.lines().filter_map(|line| line.split_once(':'));
        let value = pairs.find(|(name, _)| name.trim_end().eq_ignore_ascii_case(key))?.1.trim();
        let unquoted = ['"', '\''].into_iter().find_map(|quote| {
            value.strip_prefix(quote)?.rsplit_once(quote).map(|(inside, _)| inside.trim())
        });
        let value = unquoted.unwrap_or_else(|| value.split(" # ").next().unwrap_or(value).trim());
        (!matches!(value, "" | ">" | ">-" | "|" | "|-")).then_some(value)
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
    pub fn open_items(&self) -> Option<Vec<String>> {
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
        let is_checklist = !items.is_empty();
        items.retain(|(open, text)| *open && !text.is_empty());
        is_checklist.then(|| items.into_iter().map(|(_, text)| text).collect())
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
    let (mark, text) = line.strip_prefix(['-', '*', '+'])?.trim_start().split_at_checked(3)?;
    let known = matches!(mark, "[ ]" | "[x]" | "[X]") && !text.starts_with('(');
    known.then(|| (mark == "[ ]", text.trim()))
}
