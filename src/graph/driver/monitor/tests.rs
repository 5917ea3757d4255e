//! The recordings are of the real CLIs against a scripted model, cut down to what is read.
//! A line holds the second, then `out`, `err` or `exit`, then what came.

use std::time::{Duration, Instant};

use jiff::ZonedDateTime;

use super::health::{Channel, Health, Patience};
use crate::harness::limit::Trouble;
use crate::harness::{Event, Harnesses};

const SILENCE: u64 = 900;

fn clock() -> ZonedDateTime {
    "2026-12-26T07:00+00:00[+00:00]".parse().unwrap()
}

/// Says how the run ends, at which second, and with what trouble.
fn replay(harness: &str, recording: &str, silence: u64) -> (String, Option<Trouble>) {
    let plain = toml_edit::de::from_str("name = 'plain'\nbinary = 'plain'").unwrap();
    let profile = Harnesses::load(&[plain]).unwrap().get(harness).unwrap().clone();
    let (start, mut reader) = (Instant::now(), profile.reader());
    let patience =
        Patience { silence: Duration::from_secs(silence), retries: Duration::from_secs(30) };
    let mut health = Health::new(profile, start);
    for line in recording.lines().chain(["99999 exit 143"]) {
        let [second, what, text] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { continue };
        let now = start + Duration::from_secs(second.parse().unwrap());
        if let Some(deadline) = health.deadline(patience, &clock()).filter(|it| it.at < now) {
            let ending = format!("ended at {}", (deadline.at - start).as_secs());
            return (ending, health.trouble(false, &clock()));
        }
        health.heard(now);
        let line = format!("{text}\n");
        match what {
            "out" => {
                reader.feed(line.as_bytes()).iter().for_each(|it| health.note(Channel::Out, it))
            }
            "err" => health.note(Channel::Err, &Event::Output(line)),
            _ => return (format!("exit {text}"), health.trouble(text == "0", &clock())),
        }
    }
    unreachable!()
}

fn outcome(harness: &str, recording: &str, silence: u64) -> String {
    let (ending, trouble) = replay(harness, recording, silence);
    trouble.map_or(ending.clone(), |trouble| format!("{ending}: {:?}", trouble.kind))
}

fn recorded(harness: &str, case: &str) -> &'static str {
    let all = match harness {
        "claude" => include_str!("recordings/claude.txt"),
        "codex" => include_str!("recordings/codex.txt"),
        "gemini" => include_str!("recordings/gemini.txt"),
        _ => include_str!("recordings/opencode.txt"),
    };
    all.split("# ").find_map(|part| part.strip_prefix(case)?.strip_prefix('\n')).unwrap()
}

#[test]
fn no_real_cli_is_left_to_sit_out_its_retries() {
    let expected = [
        ("claude", "429", "ended at 18: Retry"),
        ("claude", "429 with Retry-After", "exit 1: Retry"),
        ("claude", "401", "ended at 2: Login"),
        ("claude", "refused", "ended at 18: Network"),
        ("codex", "429", "exit 1: Retry"),
        ("codex", "429 with Retry-After", "ended at 61: Retry"),
        ("codex", "401", "ended at 1: Login"),
        ("codex", "refused", "ended at 48: Network"),
        ("gemini", "429", "ended at 65: Retry"),
        ("gemini", "401", "exit 145: Login"),
        ("gemini", "refused", "exit 1: Network"),
        ("opencode", "429", "ended at 35: Retry"),
        ("opencode", "429 with Retry-After", "ended at 64"),
        ("opencode", "401", "exit 1: Login"),
        ("opencode", "refused", "ended at 39: Network"),
    ];
    let seen =
        expected.map(|(cli, case, _)| (cli, case, outcome(cli, recorded(cli, case), SILENCE)));
    assert_eq!(seen, expected.map(|(cli, case, ending)| (cli, case, ending.to_owned())));
}

#[test]
fn the_exact_reset_is_taken_with_the_sentence_that_people_read() {
    let trouble = replay("claude", recorded("claude", "spent subscription"), SILENCE).1.unwrap();
    assert_eq!(trouble.resets_at.unwrap().to_string(), "2026-12-26T08:59:32Z");
    assert_eq!(trouble.message, "You've hit your 5-hour limit · resets 8:59am (UTC)");
}

#[test]
fn a_long_retry_is_ended_as_it_is_announced() {
    let notice = r#"3 out {"type":"system","subtype":"api_retry","retry_delay_ms":3600000,"error_status":429}"#;
    let (ending, trouble) = replay("claude", notice, SILENCE);
    assert_eq!(ending, "ended at 3");
    assert_eq!(trouble.unwrap().resets_at.unwrap().to_string(), "2026-12-26T08:00:00Z");
    let spent =
        "2 err Attempt 1 failed with status 429. Retrying... You have exhausted your daily quota";
    assert_eq!(outcome("gemini", spent, SILENCE), "ended at 2: Wait");
}

#[test]
fn silence_counts_except_while_a_tool_runs() {
    for cli in ["claude", "codex", "gemini", "opencode"] {
        let whole = recorded(cli, "slow tool");
        assert_eq!(outcome(cli, whole, 7), "exit 0", "{cli}");
        let hung = whole.trim_end().rsplit_once('\n').unwrap().0;
        assert!(outcome(cli, hung, 7).starts_with("ended at"), "{cli}");
        assert_eq!(outcome(cli, hung, 0), "exit 143");
    }
    assert_eq!(outcome("plain", "1 out thinking", 7), "exit 143");
}

#[test]
fn an_answer_from_the_model_ends_the_retries_and_its_text_is_never_read() {
    let recording = r#"1 out {"type":"error","message":"Reconnecting... 1/5 (429 Too Many Requests)"}
9 out {"type":"item.completed","item":{"id":"1","type":"agent_message","text":"You've hit your usage limit."}}
500 exit 1"#;
    assert_eq!(outcome("codex", recording, SILENCE), "exit 1");
}

#[test]
fn of_a_plain_harness_only_the_last_lines_are_read() {
    let limit = "You've hit your limit · resets 5pm (Europe/Vilnius)";
    let frames = "1 err     at run (cli.js:1:1)\n".repeat(10);
    for (recording, expected) in [
        (format!("1 out {limit}\n1 exit 0"), "exit 0: Wait"),
        (format!("1 out Reviewing.\n1 err {limit}\n{frames}1 exit 1"), "exit 1: Wait"),
        (format!("1 out {limit}\n{}1 exit 1", "1 out more work\n".repeat(6)), "exit 1"),
        ("1 err Error: connection reset\n1 out Done.\n1 exit 0".into(), "exit 0"),
        (
            "1 out Added a rate limit; the usage limit reached page works.\n1 exit 1".into(),
            "exit 1",
        ),
    ] {
        assert_eq!(outcome("plain", &recording, SILENCE), expected, "{recording}");
    }
}

#[test]
fn a_plain_harness_is_ended_only_if_its_last_words_announce_a_long_wait() {
    for (last_words, expected) in [
        ("Rate limited. Retrying in 3600 seconds.", "ended at 31: Wait"),
        ("You've hit your usage limit.", "ended at 31: Wait"),
        ("Rate limited. Retrying in 5 seconds.", "exit 143: Retry"),
    ] {
        assert_eq!(outcome("plain", &format!("1 err {last_words}"), SILENCE), expected);
    }
}
