//! What runs have spent, and the budgets that bound it.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// What a harness said that it spent. Input includes cached tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
}

impl Tokens {
    pub fn plus(self, more: Self) -> Self {
        Self {
            input: self.input.saturating_add(more.input),
            output: self.output.saturating_add(more.output),
        }
    }

    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl fmt::Display for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in, {} out", as_count(self.input), as_count(self.output))
    }
}

/// The sum over some runs that have ended. A figure that no harness gave is absent, never zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Spend {
    /// Runs that overlap each count in full.
    pub seconds: f64,
    pub tokens: Option<Tokens>,
    pub cost_usd: Option<f64>,
    /// Some agent did work for which its harness gave no cost.
    pub cost_is_partial: bool,
}

impl Spend {
    pub fn plus(self, more: Self) -> Self {
        Self {
            seconds: self.seconds + more.seconds,
            tokens: self.tokens.into_iter().chain(more.tokens).reduce(Tokens::plus),
            cost_usd: self.cost_usd.into_iter().chain(more.cost_usd).reduce(|a, b| a + b),
            cost_is_partial: self.cost_is_partial || more.cost_is_partial,
        }
    }

    /// `$1.20`, or `$1.20+` if that is only a part.
    pub fn cost(&self) -> Option<String> {
        Some(as_dollars(self.cost_usd?) + if self.cost_is_partial { "+" } else { "" })
    }

    /// Its tokens and its cost as far as they are known, as in `48k tokens, $0.31`.
    pub fn usage(&self) -> Option<String> {
        let tokens = self.tokens.map(|tokens| format!("{} tokens", as_count(tokens.total())));
        tokens.into_iter().chain(self.cost()).reduce(|tokens, cost| format!("{tokens}, {cost}"))
    }
}

/// As in `4m 12s, 48k tokens, $0.31`.
impl fmt::Display for Spend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&as_duration(self.seconds))?;
        self.usage().map_or(Ok(()), |usage| write!(f, ", {usage}"))
    }
}

/// A length of time as a person says it.
pub fn as_duration(seconds: f64) -> String {
    match seconds as u64 {
        0..10 => format!("{seconds:.1}s"),
        whole @ 10..60 => format!("{whole}s"),
        whole @ 60..3600 => format!("{}m {}s", whole / 60, whole % 60),
        whole => format!("{}h {}m", whole / 3600, whole / 60 % 60),
    }
}

/// With more digits for less than ten cents, so that nothing paid for looks free.
pub fn as_dollars(amount: f64) -> String {
    match amount {
        0.1.. | 0.0 => format!("${amount:.2}"),
        ..0.0001 => "<$0.0001".into(),
        _ => {
            let digits = format!("${amount:.4}");
            format!("{:0<5}", digits.trim_end_matches('0'))
        }
    }
}

/// `950`, `48.2k` or `1.25M`.
pub fn as_count(count: u64) -> String {
    let (digits, unit) = match count {
        0..1000 => return count.to_string(),
        1000..999_950 => (format!("{:.1}", count as f64 / 1e3), 'k'),
        _ => (format!("{:.2}", count as f64 / 1e6), 'M'),
    };
    format!("{}{unit}", digits.trim_end_matches('0').trim_end_matches('.'))
}

/// Once one of these is reached, no new work starts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Budget {
    /// In US dollars.
    pub max_cost: Option<f64>,
    /// Input and output together.
    pub max_tokens: Option<u64>,
    pub until: Option<Timestamp>,
}

impl Budget {
    pub fn is_set(&self) -> bool {
        *self != Self::default()
    }
}

/// A budget as a person types it. What is absent stays as it is, and `none` lifts a figure.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct TypedBudget {
    /// Such as $5.
    #[serde(deserialize_with = "figure")]
    pub max_cost: Option<String>,
    /// Such as 2M.
    #[serde(deserialize_with = "figure")]
    pub max_tokens: Option<String>,
    /// Such as 7am or 3h.
    #[serde(deserialize_with = "figure")]
    pub until: Option<String>,
}

/// A number is read as its digits. Anything else becomes text that the daemon refuses by name.
pub fn figure<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<Value>::deserialize(from)?.map(|value| match value {
        Value::String(text) => text,
        other => other.to_string(),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short_and_nothing_paid_for_looks_free() {
        assert_eq!(
            [0.04, 42.7, 252.3, 7500.0].map(as_duration),
            ["0.0s", "42s", "4m 12s", "2h 5m"]
        );
        assert_eq!(
            [0.0, 0.00002, 0.0016, 0.05, 0.099_99, 12.5].map(as_dollars),
            ["$0.00", "<$0.0001", "$0.0016", "$0.05", "$0.10", "$12.50"]
        );
        assert_eq!(
            [950, 1000, 48_210, 500_000, 999_999, 1_250_000].map(as_count),
            ["950", "1k", "48.2k", "500k", "1M", "1.25M"]
        );
    }

    #[test]
    fn a_sum_with_an_unpriced_run_says_so() {
        let tokens = Some(Tokens { input: 1000, output: 200 });
        let unpriced = Spend { seconds: 30.0, tokens, cost_usd: None, cost_is_partial: true };
        let priced = Spend { cost_usd: Some(1.2), cost_is_partial: false, ..unpriced };
        assert_eq!(unpriced.to_string(), "30s, 1.2k tokens");
        assert_eq!(priced.plus(unpriced).to_string(), "1m 0s, 2.4k tokens, $1.20+");
    }
}
