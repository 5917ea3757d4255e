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
    /// It summed some tokens up without a cost, so that is not because it was cut short.
    pub has_no_price: bool,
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
                usage.has_no_price |= cost.is_none() && tokens.total() > 0;
                self.is_working = false;
            }
            Reading::ConversationTokens(tokens) => {
                (usage.conversation_tokens, self.is_working) = (Some(tokens), true);
            }
            Reading::ConversationCost(cost) => {
                (usage.conversation_cost, usage.has_no_price) = (Some(cost), false);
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
            is_unpriced: self.usage.has_no_price || self.is_working,
            ..self.usage
        }
    }
}

impl Dialect {
    /// OpenCode and Cline give one only for a model whose prices they know.
    pub fn gives_cost(self) -> bool {
        matches!(self, Self::Claude | Self::Opencode | Self::Cline)
    }

    pub fn gives_tokens(self) -> bool {
        !matches!(self, Self::Plain | Self::Copilot | Self::Vibe)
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
            // Its input includes what was cached, and its result counts the earlier runs too.
            (Self::Qwen, "assistant") => {
                let spent = &record["message"]["usage"];
                let tokens = tokens(&[&spent["input_tokens"]], &spent["output_tokens"], None);
                [tokens.map(|tokens| step(tokens, None)), None]
            }
            (Self::Cline, "agent_event") if record["event"]["type"] == "usage" => {
                let spent = &record["event"];
                let tokens = tokens(&[&spent["inputTokens"]], &spent["outputTokens"], None);
                [tokens.map(|tokens| step(tokens, None)), None]
            }
            (Self::Cline, "run_result") => {
                [price(&record["aggregateUsage"]["totalCost"]).map(Reading::ConversationCost), None]
            }
            (Self::Copilot, "assistant.message") => [Some(Reading::Working), None],
            (Self::Vibe, _) if record["role"] != "user" => [Some(Reading::Working), None],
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Input, output, the run's or the conversation's cost, and whether some work is unpriced.
    fn metered(dialect: Dialect, records: &[Value]) -> (u64, u64, Option<f64>, bool) {
        let mut meter = Meter::default();
        records.iter().flat_map(|record| dialect.readings(record)).for_each(|it| meter.take(it));
        let Usage { tokens, cost, conversation_cost, is_unpriced, .. } = meter.usage();
        let Tokens { input, output } = tokens.unwrap_or_default();
        (input, output, cost.or(conversation_cost), is_unpriced)
    }

    #[test]
    fn a_killed_claude_has_spent_each_request_once_at_no_known_cost() {
        let request = |id| {
            let usage =
                json!({"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 1});
            json!({"type": "assistant", "message": {"id": id, "usage": usage}})
        };
        let result = |cost| {
            let usage = json!({"input_tokens": 200, "output_tokens": 40});
            json!({"type": "result", "usage": usage, "total_cost_usd": cost})
        };
        let requests = ["a", "b", "a"].map(request);
        let ending = |last: &[Value]| metered(Dialect::Claude, &[&requests, last].concat());
        assert_eq!(ending(&[]), (200, 2, None, true));
        assert_eq!(ending(&[result(0.5)]), (200, 40, Some(0.5), false));
        assert_eq!(ending(&[result(0.0)]), (200, 40, None, true));
        assert_eq!(ending(&[result(-1.0)]), (200, 40, None, true));
        assert_eq!(ending(&[result(0.5), request("c")]), (300, 40, Some(0.5), true));
    }

    #[test]
    fn opencodes_steps_add_up_and_a_zero_is_no_price() {
        let step = |cost| {
            let tokens = json!({"total": 150, "input": 70, "output": 20, "reasoning": 30, "cache": {"read": 30}});
            json!({"type": "step_finish", "part": {"tokens": tokens, "cost": cost}})
        };
        let (of, start) = (
            |records: &[Value]| metered(Dialect::Opencode, records),
            json!({"type": "step_start"}),
        );
        assert_eq!(of(&[step(0.25), start.clone(), step(0.5)]), (200, 100, Some(0.75), false));
        assert_eq!(of(&[step(0.25), start]), (100, 50, Some(0.25), true));
        assert_eq!(of(&[step(0.0)]), (100, 50, None, true));
        assert_eq!(of(&[]), (0, 0, None, false));
    }
}
