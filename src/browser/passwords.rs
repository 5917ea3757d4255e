//! Keeps what was in a password field out of results and recordings.

use std::sync::LazyLock;

use canopy_protocol::browser::Report;
use regex::Regex;
use reqwest::Url;
use serde_json::Value;

pub const HIDDEN: &str = "[password]";
/// A shorter one is found in any text. Its field is blanked all the same.
const MIN_CHARS: usize = 4;
const MAX_SPELLINGS: usize = 200;

/// Each in the spellings in which a page sends it, the longest first.
#[derive(Clone, Default)]
pub struct Passwords(Vec<String>);

impl Passwords {
    pub fn learn(&mut self, password: &str) {
        if password.chars().count() < MIN_CHARS || self.0.iter().any(|known| known == password) {
            return;
        }
        let json = Value::from(password).to_string();
        let mut url = Url::parse("http://form/").ok();
        url.as_mut().map(|url| url.query_pairs_mut().append_key_only(password).finish());
        let form = url.as_ref().and_then(Url::query).unwrap_or(password);
        let kept_by_scripts =
            [("+", "%20"), ("%21", "!"), ("%27", "'"), ("%28", "("), ("%29", ")")];
        let component = kept_by_scripts
            .iter()
            .fold(form.replace("%7E", "~"), |text, (from, to)| text.replace(from, to));
        self.0.extend([password, &json[1..json.len() - 1], form, &component].map(String::from));
        self.0.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        self.0.dedup();
        self.0.truncate(MAX_SPELLINGS);
    }

    /// Also hides the value of a JSON, form or query field that is named like a password.
    pub fn hide(&self, text: &str) -> String {
        static NAMED: LazyLock<Option<Regex>> = LazyLock::new(|| {
            let name = r"[A-Za-z0-9_%.\[\]-]*(?i-u:passw(?:or)?d|passphrase|pwd)[A-Za-z0-9_%\]-]*";
            let json = format!(r#"("{name}" *: *")(?:[^"\\]|\\.)+"#);
            let part = format!(r#"(name="{name}"\r\n\r\n)[^\r]+"#);
            Regex::new(&format!(r"{json}|{part}|((?:^|[?&]){name}=)[^&# \n]+")).ok()
        });
        let text = self.0.iter().fold(text.to_owned(), |text, it| text.replace(it, "\0"));
        let named = NAMED.as_ref().map(|named| named.replace_all(&text, "$1$2$3\0"));
        named.as_deref().unwrap_or(&text).replace('\0', HIDDEN)
    }

    /// What comes in pages was hidden before it was cut.
    pub fn hide_in_report(&self, report: &mut Report) {
        let Report { warnings, after, console, requests, .. } = report;
        let logged = console.iter_mut().flatten().map(|entry| &mut entry.text);
        let sent = requests.iter_mut().flatten();
        let sent = sent.flat_map(|request| request.sent.iter_mut().chain([&mut request.url]));
        for text in warnings.iter_mut().chain(after).chain(logged).chain(sent) {
            *text = self.hide(text);
        }
    }

    pub fn hide_in_value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.hide(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_in_value(item)),
            Value::Object(fields) => fields.values_mut().for_each(|item| self.hide_in_value(item)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_hidden_however_a_page_sends_it() {
        let mut passwords = Passwords::default();
        passwords.learn("a \"b\" ü!");
        let sent = [r#"a "b" ü!"#, r#"a \"b\" ü!"#, "a+%22b%22+%C3%BC%21", "a%20%22b%22%20%C3%BC!"];
        for spelling in sent {
            assert_eq!(passwords.hide(&format!("x={spelling}&y")), "x=[password]&y");
        }
    }

    #[test]
    fn a_field_that_is_named_so_is_hidden_unseen() {
        let hide = |text| Passwords::default().hide(text);
        assert_eq!(
            hide(r#"{"newPassword": "a\"b","n":1}"#),
            r#"{"newPassword": "[password]","n":1}"#
        );
        assert_eq!(hide("/in?user%5Bpwd%5D=x&n=1"), "/in?user%5Bpwd%5D=[password]&n=1");
        assert_eq!(hide("Forgot your password? pwd = dir"), "Forgot your password? pwd = dir");
    }
}
