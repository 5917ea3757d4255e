//! What a harness says that it has spent. Each counts in its own way, and no price is guessed.

use std::collections::VecDeque;

use canopy_protocol::graph::Tokens;
use serde_json::Value;

use super::dialect::Dialect;

/// Subagents' messages arrive mixed, so a repeat need not follow its first mention.
const REQUESTS_REMEMBERED: usize = 64;

#[derive(Debug, Clone, PartialEq)]
pub enum Reading {
    /// The model is at work, and the figures are still to come.
    Working,
    /// One request to the model, which is told again with each part of its answer.
    Request { id: String, tokens: Tokens },
    /// The tokens spent since the last such reading, with their cost if it has one.
    Step { tokens: Tokens, cost: Option<f64> },
    /// The tokens of the whole conversation, earlier runs included.
    ConversationTokens(Tokens),
    /// The same for its cost.
    ConversationCost(f64),
}

/// A run's own figures, or else its conversation's.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Usage {
    pub tokens: Option<Tokens>,
    pub cost: Option<f64>,
    pub conversation_tokens: Option<Tokens>,
    pub conversation_cost: Option<f64>,
    /// It did work that no cost covers.
    pub is_unpriced: bool,
}

/// Sums a run's readings up.
#[derive(Default)]
pub struct Meter {
    usage: Usage,
    /// All that there is of a run that was killed before its summary.
    of_requests: Option<Tokens>,
    requests: VecDeque<String>,
    /// Work has been done since the last reading that had a cost.
    is_working: bool,
}

impl Meter {
    pub fn take(&mut self, reading: Reading) {
        let add = |sum: &mut Option<Tokens>, more| *sum = Some(sum.unwrap_or_default().plus(more));
        let usage = &mut self.usage;
        match reading {
            Reading::Working => self.is_working = true,
            Reading::Request { id, .. } if self.requests.contains(&id) => {}
            Reading::Request { id, tokens } => {
                self.requests.push_front(id);
                self.requests.truncate(REQUESTS_REMEMBERED);
                add(&mut self.of_requests, tokens);
                self.is_working = true;
            }
            Reading::Step { tokens, cost } => {
                add(&mut usage.tokens, tokens);
                usage.cost = usage.cost.into_iter().chain(cost).reduce(|sum, more| sum + more);
                usage.is_unpriced |= cost.is_none() && tokens.total() > 0;
                self.is_working = false;
            }
            Reading::ConversationTokens(tokens) => {
                (usage.conversation_tokens, self.is_working) = (Some(tokens), true);
            }
            Reading::ConversationCost(cost) => {
                (usage.conversation_cost, usage.is_unpriced) = (Some(cost), false);
                self.is_working = false;
            }
        }
    }

    pub fn usage(&self) -> Usage {
        // Requests are told before their output is all counted, and a summary may miss some.
        let larger = |a: Tokens, b: Tokens| Tokens {
            input: a.input.max(b.input),
            output: a.output.max(b.output),
        };
        Usage {
            tokens: self.usage.tokens.into_iter().chain(self.of_requests).reduce(larger),
            is_unpriced: self.usage.is_unpriced || self.is_working,
            ..self.usage
        }
    }
}

impl Dialect {
    /// OpenCode gives one only for a model whose prices it knows.
    pub fn gives_cost(self) -> bool {
        matches!(self, Self::Claude | Self::Opencode)
    }

    pub fn readings(self, record: &Value) -> Vec<Reading> {
        let step = |tokens, cost| Reading::Step { tokens, cost };
        let readings = match (self, record["type"].as_str().unwrap_or_default()) {
            (Self::Claude, "assistant") if record["error"].is_null() => {
                let message = &record["message"];
                let request = message["id"].as_str().zip(claude_tokens(&message["usage"]));
                let request = request
                    .map(|(id, tokens)| Reading::Request { id: format!("{id:.200}"), tokens });
                [request, None]
            }
            (Self::Claude, "result") => [
                claude_tokens(&record["usage"]).map(|tokens| step(tokens, None)),
                price(&record["total_cost_usd"]).map(Reading::ConversationCost),
            ],
            (Self::Codex, "turn.completed") => {
                let spent = &record["usage"];
                let tokens = tokens(&[&spent["input_tokens"]], &spent["output_tokens"], None);
                [tokens.map(Reading::ConversationTokens), None]
            }
            (Self::Opencode, "step_start") => [Some(Reading::Working), None],
            (Self::Opencode, "step_finish") => {
                let (spent, cost) = (&record["part"]["tokens"], price(&record["part"]["cost"]));
                let input = [&spent["input"], &spent["cache"]["read"], &spent["cache"]["write"]];
                let tokens = tokens(&input, &spent["output"], spent["total"].as_u64());
                [tokens.map(|tokens| step(tokens, cost)), None]
            }
            (Self::Gemini, "result") => {
                let (spent, all) = (&record["stats"], record["stats"]["total_tokens"].as_u64());
                let tokens = tokens(&[&spent["input_tokens"]], &spent["output_tokens"], all);
                [tokens.map(|tokens| step(tokens, None)), None]
            }
            _ => [None, None],
        };
        readings.into_iter().flatten().collect()
    }
}

fn claude_tokens(spent: &Value) -> Option<Tokens> {
    let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    tokens(&input.map(|key| &spent[key]), &spent["output_tokens"], None)
}

/// Reasoning is output too, but some harnesses count it only in their `total`.
fn tokens(input: &[&Value], output: &Value, total: Option<u64>) -> Option<Tokens> {
    let input = input.iter().filter_map(|count| count.as_u64()).fold(0, u64::saturating_add);
    Some(Tokens { input, output: output.as_u64()?.max(total.unwrap_or(0).saturating_sub(input)) })
}

/// A harness that knows no price for its model says zero.
fn price(cost: &Value) -> Option<f64> {
    cost.as_f64().filter(|cost| *cost > 0.0)
}
