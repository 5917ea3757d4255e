//! Text with `{{markers}}`. It is split once, when written, so a value is never read as a marker.

#[derive(Debug, Clone, PartialEq)]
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

/// The quote that is open at the end of a piece of shell.
fn open_quote(shell: &str) -> Option<char> {
    let mut open = None;
    let mut characters = shell.chars();
    while let Some(character) = characters.next() {
        match (open, character) {
            (None | Some('"'), '\\') => drop(characters.next()),
            (None, '"' | '\'') => open = Some(character),
            (Some(quote), _) if quote == character => open = None,
            _ => {}
        }
    }
    open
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
        let command = Template::parse(r#"printf '%s\n' {{x}} "{{x}}" '{{x}}'"#);
        let output = std::process::Command::new("sh")
            .args(["-c", &command.render_command(|_| "VALUE".into())])
            .env("VALUE", value)
            .output()
            .unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("{value}\n").repeat(3));
    }
}
