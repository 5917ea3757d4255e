//! Text with `{{markers}}`. It is split once, when written, so a value is never read as a marker.

#[derive(Debug, Clone, PartialEq, schemars::JsonSchema)]
#[schemars(with = "String", inline)]
pub struct Template(Vec<Piece>);

#[derive(Debug, Clone, PartialEq)]
enum Piece {
    Text(String),
    Marker(String),
}

impl Template {
    /// `\{{` is a literal `{{`, and so is one that is never closed.
    pub fn parse(mut source: &str) -> Self {
        let mut pieces = Vec::new();
        while let Some((before, after)) = source.split_once("{{") {
            if let Some(before) = before.strip_suffix('\\') {
                pieces.push(Piece::Text(format!("{before}{{{{")));
                source = after;
            } else if let Some((marker, rest)) = after.split_once("}}") {
                pieces.extend([Piece::Text(before.into()), Piece::Marker(marker.trim().into())]);
                source = rest;
            } else {
                break;
            }
        }
        pieces.push(Piece::Text(source.into()));
        Self(pieces)
    }

    pub fn literal(text: &str) -> Self {
        Self(vec![Piece::Text(text.into())])
    }

    pub fn markers(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Marker(marker) => Some(marker.as_str()),
            Piece::Text(_) => None,
        })
    }

    /// What is written around the markers.
    pub fn text(&self) -> String {
        self.render(|_| String::new())
    }

    pub fn is_blank(&self) -> bool {
        self.markers().next().is_none() && self.text().trim().is_empty()
    }

    pub fn render(&self, value_of: impl Fn(&str) -> String) -> String {
        let mut rendered = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => rendered += text,
                Piece::Marker(marker) => rendered += &value_of(marker),
            }
        }
        rendered
    }

    /// Renders a shell command in which each marker is a reference to the variable that
    /// `variable_of` names. The shell never parses a value, whatever quotes surround its marker.
    pub fn render_command(&self, variable_of: impl Fn(&str) -> String) -> String {
        let mut command = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => command += text,
                Piece::Marker(marker) => {
                    let variable = variable_of(marker);
                    command += &match open_quote(&command) {
                        None => format!("\"${{{variable}}}\""),
                        Some('"') => format!("${{{variable}}}"),
                        Some(_) => format!("'\"${{{variable}}}\"'"),
                    };
                }
            }
        }
        command
    }
}

/// The quote that is open at the end of a piece of shell. Quoting starts afresh inside `$(…)`
/// and backticks, and a comment's quotes are none.
fn open_quote(shell: &str) -> Option<char> {
    let mut open = Vec::new();
    let (mut characters, mut before) = (shell.chars(), '\n');
    while let Some(mut character) = characters.next() {
        match (open.last(), character) {
            (Some('\''), '\'') | (Some('"'), '"') | (Some('`'), '`') | (Some('('), ')') => {
                open.pop();
            }
            (Some('\''), _) => {}
            (_, '\\') => drop(characters.next()),
            (Some('"'), '(') if before == '$' => open.push(character),
            (_, '`') => open.push(character),
            (Some('"'), _) => {}
            (_, '"' | '\'' | '(') => open.push(character),
            (_, '#') if before.is_whitespace() => {
                character = characters.find(|next| *next == '\n').unwrap_or(character);
            }
            _ => {}
        }
        before = character;
    }
    open.pop().filter(|quote| matches!(quote, '"' | '\''))
}

impl<'de> serde::Deserialize<'de> for Template {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|source| Self::parse(&source))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_not_expanded_again() {
        let template = Template::parse(r"{{ a }} \{{a}} {{open");
        assert_eq!(template.markers().collect::<Vec<_>>(), ["a"]);
        assert_eq!(template.render(|_| "{{a}}".into()), "{{a}} {{a}} {{open");
    }

    #[test]
    fn a_value_stays_one_word_of_text_inside_any_quotes() {
        let value = "a  'b' \"c\" $(echo d) `echo e`; *";
        let command = Template::parse(
            r#"# it's a comment
            printf '%s\n' {{x}} "{{x}}" '{{x}}' "$(printf %s {{x}})" "$(printf %s "{{x}}")" \
                "`printf %s {{x}}`" "$(true){{x}}""#,
        );
        let output = std::process::Command::new("sh")
            .args(["-c", &command.render_command(|_| "VALUE".into())])
            .env("VALUE", value)
            .output()
            .unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("{value}\n").repeat(7));
    }
}
