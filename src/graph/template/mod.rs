//! Text with `{{markers}}`. It is split once, when written, so a value is never read as a marker.

#[cfg(test)]
mod fuzz;
mod quoting;

use quoting::{MARKER, Quoting};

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
        let (mut command, mut quotings) = (String::new(), self.quotings().into_iter());
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => command += text,
                Piece::Marker(marker) => {
                    let (variable, quoting) = (variable_of(marker), quotings.next());
                    if quoting != Some(Quoting::Single) && ends_in_lone_dollar(&command) {
                        // It would join the reference. This makes it a plain `$` in any quotes.
                        command += "{0+$}";
                    }
                    command += &match quoting {
                        Some(Quoting::Bare) | None => format!("\"${{{variable}}}\""),
                        Some(Quoting::Double | Quoting::Sealed | Quoting::Sum) => {
                            format!("${{{variable}}}")
                        }
                        Some(Quoting::Single) => format!("'\"${{{variable}}}\"'"),
                    };
                }
            }
        }
        command
    }

    /// Why it cannot be a command, if it has a marker whose value could not be given as text.
    pub fn command_fault(&self) -> Option<String> {
        self.markers().zip(self.quotings()).find_map(|(marker, quoting)| match quoting {
            Quoting::Sealed => Some(format!(
                "{{{{{marker:.80}}}}} cannot be expanded in a quoted heredoc or a delimiter; write \
                 <<EOF in place of <<'EOF', or put a backslash before the marker to keep it as text"
            )),
            Quoting::Sum => Some(format!(
                "{{{{{marker:.80}}}}} cannot stand in ((…)), where some shells would run its value; \
                 use `expr` or `test`"
            )),
            _ => None,
        })
    }

    fn quotings(&self) -> Vec<Quoting> {
        let scanned = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => text.replace(MARKER, "?"),
            Piece::Marker(_) => MARKER.into(),
        });
        quoting::of_markers(&String::from_iter(scanned))
    }
}

/// Neither escaped nor the second of `$$`.
fn ends_in_lone_dollar(shell: &str) -> bool {
    let before = shell.trim_end_matches('$');
    let backslashes = before.len() - before.trim_end_matches('\\').len();
    (shell.len() - before.len()).saturating_sub(backslashes % 2) % 2 == 1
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

    const VALUE: &str = "a  'b' \"c\" $(echo d) `echo e`; *\nEOF";

    pub fn printed(command: &str) -> String {
        let command = Template::parse(command);
        assert_eq!(command.command_fault(), None);
        let output = std::process::Command::new("sh")
            .args(["-c", &command.render_command(|_| "VALUE".into())])
            .env("VALUE", VALUE)
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap().replace(VALUE, "V")
    }

    #[test]
    fn a_value_stays_one_word_of_text_inside_any_quotes() {
        let command = r#"# it's a comment
            printf '%s\n' {{x}} "{{x}}" '{{x}}' "$(printf %s {{x}})" "$(printf %s "{{x}}")" \
                "`printf %s {{x}}`" "$(true){{x}}""#;
        assert_eq!(printed(command), "V\n".repeat(7));
    }

    #[test]
    fn a_value_is_plain_text_in_a_heredoc_and_one_word_after_it() {
        for (command, expected) in [
            ("cat <<EOF\n{{x}} '{{x}}' \"{{x}}\" # {{x}}\nEOF", "V 'V' \"V\" # V\n"),
            ("cat <<EOF\n$(printf %s {{x}}) ({{x}})\nEOF", "V (V)\n"),
            ("cat <<- É # it's\n\tit's {{x}}\n\tÉ\nprintf %s {{x}}", "it's V\nV"),
            ("cat <<'A'; printf %s {{x}}; cat <<B\n\"\nA\n{{x}}\nB", "\"\nVV\n"),
            ("printf %s \"$(cat <<EOF\n{{x}}\nEOF\n)\" {{x}}", "VV"),
            (r#"printf %s "${{x}}" ${{x}} '${{x}}' "\${{x}}""#, "$V$V$V$V"),
            ("true;# it's\nprintf %s \"`true # it's`\" {{x}}", "V"),
            (r#"printf %s "$(case a in a) printf %s {{x}};; esac; echo case a)""#, "Vcase a"),
            ("echo $(((1) << 2)) '<<A' \"<<B\"\nprintf %s {{x}}", "4 <<A <<B\nV"),
        ] {
            assert_eq!(printed(command), expected, "{command}");
        }
    }

    #[test]
    fn a_marker_in_a_sum_is_a_fault() {
        for command in ["echo $((1 + {{b}}))", r#"echo "$(( ("{{b}}") ))""#, "(({{b}} > 1))"] {
            let fault = Template::parse(command).command_fault();
            assert!(fault.unwrap().starts_with("{{b}} cannot stand in"), "{command}");
        }
    }

    #[test]
    fn a_marker_in_a_quoted_heredoc_is_a_fault() {
        for opening in ["'EOF'", "\"EOF\"", r"\EOF", "- E'O'F"] {
            let command = Template::parse(&format!("cat {{{{a}}}} <<{opening}\n{{{{b}}}}\nEOF"));
            assert!(command.command_fault().unwrap().starts_with("{{b}} cannot"), "{opening}");
        }
        let nested = Template::parse(&("$(cat <<A\n".repeat(10_000) + "{{x}}"));
        assert_eq!(nested.quotings(), [Quoting::Double]);
    }
}
