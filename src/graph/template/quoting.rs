//! How the shell would read a variable at each marker of a command.

/// Stands for a marker in the text that is scanned.
pub const MARKER: char = '\0';

/// A heredoc within this many others is taken to hold no `$(…)`.
const MAX_DEPTH: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Quoting {
    Bare,
    /// Also the body of a heredoc that expands.
    Double,
    Single,
    /// No variable can be expanded, as in the body of `<<'EOF'`.
    Sealed,
    /// In `$((…))`, where bash runs what a value such as `a[$(…)]` holds.
    Sum,
}

#[derive(Clone, Copy)]
enum Open {
    Single,
    Double,
    Backtick,
    Parenthesis,
    /// One parenthesis of a sum, in which `<<` is a shift.
    Arithmetic,
    Heredoc,
    /// Up to its `esac`. Its patterns end in a `)` that closes nothing.
    Case,
}

/// One for each `MARKER`. Quoting starts afresh inside `$(…)` and backticks, and the quotes of a
/// comment or a heredoc are none.
pub fn of_markers(shell: &str) -> Vec<Quoting> {
    let mut found = Vec::new();
    scan(shell, 0, &mut found);
    found
}

fn scan(shell: &str, depth: usize, found: &mut Vec<Quoting>) {
    let mut rest = shell;
    let mut open = Vec::from_iter((depth > 0).then_some(Open::Heredoc));
    let (mut heredocs, mut before) = (Vec::<Heredoc>::new(), '\n');
    while let Some(character) = rest.chars().next() {
        let mut length = character.len_utf8();
        let mut quoting = match open[..] {
            [.., Open::Arithmetic] | [.., Open::Arithmetic, Open::Single | Open::Double] => {
                Quoting::Sum
            }
            [.., Open::Single] => Quoting::Single,
            [.., Open::Double | Open::Heredoc] => Quoting::Double,
            _ => Quoting::Bare,
        };
        let is_at = |keyword| is_keyword(&shell[..shell.len() - rest.len()], rest, keyword);
        match (open.last(), character) {
            (Some(Open::Single), '\'')
            | (Some(Open::Double), '"')
            | (Some(Open::Backtick), '`')
            | (Some(Open::Parenthesis | Open::Arithmetic), ')') => drop(open.pop()),
            (Some(Open::Single), _) => {}
            (_, '\\') => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            (_, '`') => open.push(Open::Backtick),
            (Some(Open::Double | Open::Heredoc), _) if (before, character) != ('$', '(') => {}
            (Some(Open::Arithmetic), '(') => open.push(Open::Arithmetic),
            (_, '(') if rest.starts_with("((") => open.push(Open::Arithmetic),
            (_, '(') => open.push(Open::Parenthesis),
            (_, '"') => open.push(Open::Double),
            (_, '\'') => open.push(Open::Single),
            (Some(Open::Arithmetic), _) => {}
            (_, 'c') if is_at("case") => open.push(Open::Case),
            (Some(Open::Case), 'e') if is_at("esac") => drop(open.pop()),
            (Some(Open::Backtick), '#') if starts_word(before) || before == '`' => {
                length = rest.find(['\n', '`']).unwrap_or(rest.len());
            }
            (_, '#') if starts_word(before) => length = rest.find('\n').unwrap_or(rest.len()),
            (_, '<') if rest.starts_with("<<<") => length = 3,
            (_, '<') if rest.starts_with("<<") => {
                let (heredoc, after) = Heredoc::opened_by(&rest[2..]);
                heredocs.push(heredoc);
                (length, quoting) = (rest.len() - after.len(), Quoting::Sealed);
            }
            _ if character == '\n' && !heredocs.is_empty() => {
                rest = heredocs.drain(..).fold(&rest[1..], |rest, it| it.scan(rest, depth, found));
                before = character;
                continue;
            }
            _ => {}
        }
        note(&rest[..length], quoting, found);
        (rest, before) = (&rest[length..], character);
    }
}

fn starts_word(before: char) -> bool {
    " \t\n;&|(".contains(before)
}

/// A keyword is one only where a command starts.
fn is_keyword(before: &str, rest: &str, keyword: &str) -> bool {
    let ends_word = |after: &str| after.chars().next().is_none_or(|it| " \t\n;&|<>)`".contains(it));
    rest.strip_prefix(keyword).is_some_and(ends_word) && {
        let before = before.trim_end_matches([' ', '\t']);
        let leads = ["\n", ";", "&", "|", "(", ")", "`", "{", " then", " do", " else"];
        before.is_empty() || leads.iter().any(|lead| before.ends_with(lead))
    }
}

fn note(text: &str, quoting: Quoting, found: &mut Vec<Quoting>) {
    found.extend(text.matches(MARKER).map(|_| quoting));
}

struct Heredoc {
    delimiter: String,
    is_quoted: bool,
    strips_tabs: bool,
}

impl Heredoc {
    /// Reads what follows `<<`, and gives what is left.
    fn opened_by(text: &str) -> (Self, &str) {
        let undashed = text.strip_prefix('-');
        let word = undashed.unwrap_or(text).trim_start_matches([' ', '\t']);
        let (mut delimiter, mut is_quoted, mut quote) = (String::new(), false, None);
        let mut characters = word.chars();
        let mut rest = word;
        while let Some(character) = characters.next() {
            match (quote, character) {
                (None, _) if " \t\n;&|<>()".contains(character) => break,
                (None, '\'' | '"') => (quote, is_quoted) = (Some(character), true),
                (None, '\\') => {
                    delimiter.extend(characters.next());
                    is_quoted = true;
                }
                _ if quote == Some(character) => quote = None,
                _ => delimiter.push(character),
            }
            rest = characters.as_str();
        }
        (Self { delimiter, is_quoted, strips_tabs: undashed.is_some() }, rest)
    }

    /// Scans the body with which `text` starts, and gives what follows its last line.
    fn scan<'a>(&self, text: &'a str, depth: usize, found: &mut Vec<Quoting>) -> &'a str {
        let mut length = 0;
        for line in text.split_inclusive('\n') {
            length += line.len();
            let line = if self.strips_tabs { line.trim_start_matches('\t') } else { line };
            if line.trim_end_matches('\n') == self.delimiter {
                break;
            }
        }
        let (body, rest) = text.split_at(length);
        match (self.is_quoted, depth < MAX_DEPTH) {
            (true, _) => note(body, Quoting::Sealed, found),
            (false, true) => scan(body, depth + 1, found),
            (false, false) => note(body, Quoting::Double, found),
        }
        rest
    }
}
