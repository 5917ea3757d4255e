//! What a spec's title says: its name, and the type and scope of its commit.

use canopy_protocol::Error;

pub const TYPES: &[&str] =
    &["feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert"];

const MAX_TITLE_CHARS: usize = 500;
const MAX_SCOPE_CHARS: usize = 64;

#[derive(Debug, PartialEq)]
pub struct Heading {
    pub name: String,
    pub spec_type: Option<String>,
    pub spec_scope: Option<String>,
}

impl Heading {
    /// A title like `fix(ui): subject` supplies all three parts.
    pub fn parse(title: &str) -> Result<Self, Error> {
        let title = one_line(title);
        if title.is_empty() {
            return Err(Error::bad_request("a spec needs a name; give it a title"));
        }
        if title.chars().count() > MAX_TITLE_CHARS {
            return Err(Error::too_large(format!(
                "the name `{title:.40}…` is over {MAX_TITLE_CHARS} characters; move the rest to the description"
            )));
        }
        let (spec_type, scope, name) = match conventional(&title) {
            Some((spec_type, scope, name)) => (Some(spec_type), scope, name),
            None => (None, None, title.as_str()),
        };
        Self { name: name.to_owned(), spec_type: None, spec_scope: None }.with(spec_type, scope)
    }

    /// Takes a type and a scope that were given apart from the title. An empty one clears it.
    pub fn with(mut self, spec_type: Option<&str>, scope: Option<&str>) -> Result<Self, Error> {
        let name = &self.name;
        if let Some(word) = spec_type.map(|word| one_line(word).to_lowercase()) {
            if !word.is_empty() && !TYPES.contains(&word.as_str()) {
                let types = TYPES.join(", ");
                return Err(Error::bad_request(format!(
                    "spec `{name}` has the type `{word:.40}`; use one of {types}"
                )));
            }
            self.spec_type = Some(word).filter(|word| !word.is_empty());
        }
        if let Some(scope) = scope.map(one_line) {
            if scope.contains(['(', ')']) || scope.chars().count() > MAX_SCOPE_CHARS {
                return Err(Error::bad_request(format!(
                    "spec `{name}` has the scope `{scope:.80}`; use at most {MAX_SCOPE_CHARS} characters and no parentheses"
                )));
            }
            self.spec_scope = Some(scope).filter(|scope| !scope.is_empty());
        }
        Ok(self)
    }
}

/// Names are commit subjects and table cells, so each is one line of plain text.
pub fn one_line(text: &str) -> String {
    let text = anstream::adapter::strip_str(text).to_string();
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Splits `type(scope): name`.
fn conventional(title: &str) -> Option<(&str, Option<&str>, &str)> {
    let (prefix, name) = title.split_once(": ")?;
    let (spec_type, scope) = match prefix.split_once('(') {
        Some((spec_type, rest)) => (spec_type, Some(rest.strip_suffix(')')?)),
        None => (prefix, None),
    };
    TYPES.contains(&spec_type).then_some((spec_type, scope, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn heading(title: &str) -> (Option<String>, Option<String>, String) {
        let heading = Heading::parse(title).unwrap();
        (heading.spec_type, heading.spec_scope, heading.name)
    }

    #[test]
    fn a_conventional_title_supplies_type_and_scope() {
        let typed = (Some("fix".into()), Some("ui".into()), "wrap: long rows".into());
        assert_eq!(heading("fix(ui): wrap: long rows"), typed);
        assert_eq!(heading("Note: be kind"), (None, None, "Note: be kind".into()));
    }

    #[test]
    fn a_title_becomes_one_line() {
        assert_eq!(heading(" two\r\n\u{1b}[32mlines\u{7}\0 ").2, "two lines");
    }
}
