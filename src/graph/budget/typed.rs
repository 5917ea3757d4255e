//! A budget's figures, as people type them.

use std::sync::LazyLock;

use canopy_protocol::Error;
use canopy_protocol::graph::{Budget, TypedBudget};
use jiff::{Timestamp, ZonedDateTime};
use regex::Regex;

use crate::schedule::moment;
use crate::text::printable;

/// `budget` with the figures that were typed in place of its own.
pub fn amended(budget: Budget, typed: &TypedBudget, now: &ZonedDateTime) -> Result<Budget, Error> {
    Ok(Budget {
        max_cost: figure(budget.max_cost, &typed.max_cost, dollars)?,
        max_tokens: figure(budget.max_tokens, &typed.max_tokens, tokens)?,
        until: figure(budget.until, &typed.until, |text| deadline(text, now))?,
    })
}

fn figure<T>(
    kept: Option<T>,
    typed: &Option<String>,
    read: impl FnOnce(&str) -> Result<T, Error>,
) -> Result<Option<T>, Error> {
    match typed.as_deref().map(str::trim) {
        None => Ok(kept),
        Some(text) if text.eq_ignore_ascii_case("none") => Ok(None),
        Some(text) => read(text).map(Some),
    }
}

fn dollars(text: &str) -> Result<f64, Error> {
    let lowered = text.to_lowercase();
    let bare = lowered.trim_start_matches("usd").trim_end_matches("usd").trim().trim_matches('$');
    number(bare).filter(|amount| *amount > 0.0).ok_or_else(|| match text {
        "" => Error::bad_request("the cost is empty, as when a shell expands $5; write 5 or '$5'"),
        _ => refusal(text, "a cost above zero", "US dollars, such as 5 or 2.50"),
    })
}

fn tokens(text: &str) -> Result<u64, Error> {
    let lowered = text.to_lowercase();
    let mut units = [("k", 1e3), ("m", 1e6), ("b", 1e9), ("", 1.0)].into_iter();
    let count = units.find_map(|(unit, size)| Some(number(lowered.strip_suffix(unit)?)? * size));
    let whole = count.filter(|count| *count >= 1.0 && (count - count.round()).abs() < 1e-3);
    let whole = whole.map(|count| count.round() as u64);
    whole.ok_or_else(|| refusal(text, "a number of tokens above zero", "one such as 500k or 2M"))
}

/// A comma only ever sets thousands off, so `2,50` is refused instead of being read as 250.
fn number(text: &str) -> Option<f64> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([0-9]{0,15}|[1-9][0-9]{0,2}([,_][0-9]{3}){1,4})(\.[0-9]+)?$")
            .expect("the pattern is tested")
    });
    NUMBER.find(text.trim())?.as_str().replace([',', '_'], "").parse().ok()
}

fn deadline(text: &str, now: &ZonedDateTime) -> Result<Timestamp, Error> {
    let at = moment(text, now)
        .map_err(|_| refusal(text, "a deadline", "one such as 7am, 07:00 or 3h"))?;
    let passed = || refusal(text, "in the future", "a later deadline");
    Some(at).filter(|at| *at > now.timestamp()).ok_or_else(passed)
}

fn refusal(text: &str, wanted: &str, hint: &str) -> Error {
    Error::bad_request(format!("`{:.60}` is not {wanted}; give {hint}", printable(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_read_as_people_type_them() {
        for (typed, cost) in
            [("$5", 5.0), ("2.50", 2.5), (".5", 0.5), ("5$", 5.0), ("1,200 USD", 1200.0)]
        {
            assert_eq!(dollars(typed).unwrap(), cost, "{typed}");
        }
        for (typed, count) in
            [("500k", 500_000), ("2M", 2_000_000), ("1.1 m", 1_100_000), ("20,000", 20_000)]
        {
            assert_eq!(tokens(typed).unwrap(), count, "{typed}");
        }
    }

    #[test]
    fn nonsense_is_refused_by_name() {
        for typed in ["0", "-5", "2,50", "0,500", "€5", "inf", "NaN", "1e3", "5 6", "$", "five"] {
            for refusal in [dollars(typed).unwrap_err(), tokens(typed).unwrap_err()] {
                assert!(refusal.message.starts_with(&format!("`{typed}` is not")), "{refusal}");
            }
        }
        assert!(tokens("1.5").is_err() && tokens("k").is_err() && dollars("5k").is_err());
        assert!(dollars("").unwrap_err().message.contains("shell"));
    }

    #[test]
    fn what_is_not_typed_is_kept_and_none_lifts_a_figure() {
        let now: ZonedDateTime = "2027-01-04T20:00+01:00[+01:00]".parse().unwrap();
        let kept = Budget { max_cost: Some(5.0), max_tokens: Some(9), until: None };
        let with = |until: &str| {
            let (max_tokens, until) = (Some("None".into()), Some(until.into()));
            amended(kept, &TypedBudget { max_cost: None, max_tokens, until }, &now)
        };
        for (typed, at) in [("7am", "05T06:00"), ("07:00", "05T06:00"), ("3h", "04T22:00")] {
            let until = format!("2027-01-{at}:00Z").parse().ok();
            assert_eq!(with(typed).unwrap(), Budget { max_tokens: None, until, ..kept });
        }
        for typed in ["7", "dawn", "now", "today 9am", "-3h"] {
            assert!(with(typed).unwrap_err().message.contains(typed));
        }
    }
}
