//! A report as Markdown: what needs a person comes first, and long lists are cut.

use canopy_protocol::graph::{
    AgentSpend, Budget, Fate, GraphStatus, LimitMet, Report, ReportedSpec, Screenshot, Spend,
    as_count, as_dollars, as_duration,
};

use crate::id;
use crate::schedule::local;
use crate::text::printable;
use crate::wording::{counted, listed};

const SPECS_LISTED: usize = 40;
const PENDING_LISTED: usize = 10;
const FINDINGS_LISTED: usize = 5;
const SCREENSHOTS_LISTED: usize = 10;
const LINE_CHARS: usize = 600;

pub fn markdown(report: &Report) -> String {
    let Report { landed, parked, skipped, remaining, reopened, limits, .. } = report;
    let has_commits = report.branch.is_some() || landed.iter().any(|spec| spec.commit.is_some());
    let done = if has_commits && !report.is_gone() { "Committed" } else { "Completed" };
    let mut page = format!("# {}\n\n{}\n", text(&report.name), headline(report, done));
    let standing = [fate(report), obstacle(report)];
    page.extend(standing.iter().flatten().map(|paragraph| format!("\n{paragraph}\n")));
    let waits = report.waiting.iter();
    page.extend(
        waits.map(|it| format!("\nIt goes on at {}. {}\n", local(it.until), prose(&it.reason))),
    );
    let committed = Vec::from_iter(landed.iter().chain(reopened));
    for (title, items) in [
        ("Parked", at_most(SPECS_LISTED, parked.iter().map(spec))),
        (done, at_most(SPECS_LISTED, committed.into_iter().map(spec))),
        ("Skipped", at_most(PENDING_LISTED, skipped.iter().map(spec))),
        ("Still to do", at_most(PENDING_LISTED, remaining.iter().map(spec))),
        ("Limits", limits.iter().map(limit).collect()),
    ] {
        let section = || format!("\n## {title}\n\n- {}\n", items.join("\n- "));
        page.extend((!items.is_empty()).then(section));
    }
    page + &costs(report)
}

/// What has become of the work on its branch.
fn fate(report: &Report) -> Option<String> {
    let (what, restore) = match report.fate.as_ref()? {
        Fate::Kept { unmerged: 0 } => {
            let has_commits = report.landed.iter().any(|spec| spec.commit.is_some());
            return has_commits.then(|| "All of its commits are landed.".into());
        }
        Fate::Kept { unmerged } => {
            let commits = counted(*unmerged as usize, "commit");
            return Some(format!(
                "To land {commits}: `canopy land {}`",
                id::short(&report.graph_id)
            ));
        }
        Fate::Discarded { restore } => ("was discarded", restore),
        Fate::Deleted { restore } => ("went when that branch was deleted", restore),
    };
    let branch = text(report.branch.as_ref()?);
    Some(format!("The work on {branch} {what}. To restore it: `{restore}`"))
}

/// With only parked specs left, the blocker would only repeat the headline.
fn obstacle(report: &Report) -> Option<String> {
    let why = report.blocker.as_ref()?;
    let is_drained = report.status == GraphStatus::Failed && report.remaining.is_empty();
    if is_drained && !report.parked.is_empty() {
        let id = id::short(&report.graph_id);
        return Some(format!("To start every parked spec afresh: `canopy graph continue {id}`"));
    }
    Some(prose(why))
}

fn headline(report: &Report, done: &str) -> String {
    let status = match report.status {
        _ if report.blocked => "is blocked",
        GraphStatus::Draft => "is a draft",
        GraphStatus::Running => "is running",
        GraphStatus::Paused => "is paused",
        GraphStatus::Failed if !report.remaining.is_empty() => "has failed",
        GraphStatus::Completed | GraphStatus::Failed => "has finished",
    };
    let branch = report.branch.as_ref().filter(|_| !report.is_gone());
    let branch = branch.map(|it| format!(" on {}", text(it))).unwrap_or_default();
    let (total, done) = (counted(report.total(), "spec"), done.to_lowercase());
    let mut line = format!("The graph {status}: {} of {total} {done}{branch}", report.landed.len());
    let rest =
        [(&report.parked, "parked"), (&report.skipped, "skipped"), (&report.remaining, "to do")];
    let rest = rest.iter().filter(|(specs, _)| !specs.is_empty());
    line.extend(rest.map(|(specs, word)| format!(", {} {word}", specs.len())));
    line += ".";
    if report.wall_seconds > 0.0 {
        let usage = report.spend.usage().map(|it| format!(" and spent {it}")).unwrap_or_default();
        line += &format!(" It ran for {}{usage}.", as_duration(report.wall_seconds));
    }
    let resolved = report.landed.iter().map(|spec| spec.conflicts as usize).sum();
    line.extend((resolved > 0).then(|| format!(" It resolved {}.", counted(resolved, "conflict"))));
    line
}

fn spec(spec: &ReportedSpec) -> String {
    let mut item = text(&Vec::from_iter(spec.code.iter().chain([&spec.name]).cloned()).join(" "));
    let commits = spec.earlier_commits.iter().chain(&spec.commit);
    let commits = Vec::from_iter(commits.map(|commit| format!("`{commit:.7}`")));
    item.extend((!commits.is_empty()).then(|| format!(" as {}", commits.join(", "))));
    item.extend((spec.spend.seconds > 0.0).then(|| format!(" ({})", spec.spend)));
    let why = spec.why.iter().flat_map(|why| why.lines());
    // The line that names its work is given as a command below.
    let why = why.filter(|line| spec.work.as_ref().is_none_or(|work| !line.contains(work)));
    let mut details =
        Vec::from_iter(why.map(String::from).reduce(|a, b| a + " " + &b).map(|it| prose(&it)));
    if spec.conflicts > 0 {
        let files = text(&listed(&spec.conflicted_files));
        details
            .push(format!("It had {}, in {files}.", counted(spec.conflicts as usize, "conflict")));
    }
    if spec.failed_rechecks > 0 {
        let times = counted(spec.failed_rechecks as usize, "time");
        details.push(format!("A check failed {times} on top of other specs' commits."));
    }
    details.extend(at_most(FINDINGS_LISTED, spec.findings.iter().map(|it| prose(it))));
    let shown = Screenshot::latest(&spec.screenshots, SCREENSHOTS_LISTED);
    let rest = spec.screenshots.len() - shown.len();
    details.extend(shown.iter().map(screenshot));
    details.extend(
        (rest > 0).then(|| format!("and {} on the shelf", counted(rest, "earlier screenshot"))),
    );
    details.extend(spec.work.iter().map(|work| format!("See its work: `git show {work}`")));
    details.extend(spec.retry.iter().map(|command| format!("Try again: `{command}`")));
    item + &String::from_iter(details.iter().map(|detail| format!("\n  - {detail}")))
}

/// The angle brackets let a path hold spaces, and leave it as it is for copying.
fn screenshot(screenshot: &Screenshot) -> String {
    let path =
        printable(&screenshot.path).replace('\\', r"\\").replace('<', r"\<").replace('>', r"\>");
    format!("![{}](<{path}>)", text(&screenshot.title()))
}

fn limit(limit: &LimitMet) -> String {
    let (agent, runs) = (text(&limit.agent), counted(limit.runs as usize, "run"));
    let until = limit
        .until
        .map(|it| format!(", and was last due back at {}", local(it)))
        .unwrap_or_default();
    let (from, reason) = (local(limit.first_at), text(&limit.reason));
    let mut item = format!("{agent} was stopped in {runs}, first at {from}{until}: {reason}");
    if !limit.taken_up_by.is_empty() {
        item += &format!("\n  - The work went on with {}.", text(&listed(&limit.taken_up_by)));
    }
    let waited = limit.waited_seconds.map(as_duration);
    item + &waited.map(|it| format!("\n  - Work waited up to {it} for it.")).unwrap_or_default()
}

fn costs(report: &Report) -> String {
    if report.spend.seconds == 0.0 {
        return String::new();
    }
    let agents = report.agent_seconds();
    let [wall, agents, others] =
        [report.wall_seconds, agents, (report.spend.seconds - agents).max(0.0)].map(as_duration);
    let mut section = format!(
        "\n## Cost\n\nIn {wall} on the clock, agents worked for {agents} and other nodes for {others}.\n"
    );
    if report.launches > 1 {
        let (count, last) = (report.launches, report.launch_spend);
        section += &format!(
            "That is over {count} launches. Since it was last started or continued: {last}.\n"
        );
    }
    let progress = as_progress(&report.budget, &report.launch_spend);
    section.extend(progress.map(|it| format!("Budget: {it}.\n")));
    if !report.agents.is_empty() {
        section += "\n| Agent | Runs | Time | Tokens | Cost |\n|---|--:|--:|--:|--:|\n";
    }
    for AgentSpend { agent, runs, spend } in &report.agents {
        let tokens = spend.tokens.map_or("not given".into(), |tokens| tokens.to_string());
        let (time, cost) = (as_duration(spend.seconds), spend.cost().unwrap_or("not given".into()));
        section += &format!("| {} | {runs} | {time} | {tokens} | {cost} |\n", text(agent));
    }
    if report.spend.cost_usd.is_some() && report.spend.cost_is_partial {
        section += "\nA cost with a + leaves out work for which a harness gave none.\n";
    }
    section
}

/// With its tokens in and out, and what its cost leaves out.
pub fn in_full(spend: &Spend) -> String {
    let tokens = spend.tokens.map(|it| format!("{} tokens ({it})", as_count(it.total())));
    let cost = match (spend.cost_usd.map(as_dollars), spend.cost_is_partial) {
        (Some(cost), true) => Some(format!("{cost} and some work with no cost given")),
        (None, true) => Some("no cost given".into()),
        (cost, false) => cost,
    };
    Vec::from_iter(
        [as_duration(spend.seconds) + " of run time"].into_iter().chain(tokens).chain(cost),
    )
    .join(", ")
}

/// How much of each figure of a budget has been used, if it has any.
pub fn as_progress(budget: &Budget, spent: &Spend) -> Option<String> {
    let (cost, tokens) = (Spend { cost_usd: spent.cost_usd.or(Some(0.0)), ..*spent }, spent.tokens);
    let (cost, tokens) = (cost.cost()?, as_count(tokens.unwrap_or_default().total()));
    let figures = [
        budget.max_cost.map(|most| format!("{cost} of {}", as_dollars(most))),
        budget.max_tokens.map(|most| format!("{tokens} of {} tokens", as_count(most))),
        budget.until.map(|until| format!("until {}", local(until))),
    ];
    figures.into_iter().flatten().reduce(|all, next| format!("{all}, {next}"))
}

fn at_most(count: usize, items: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let rest = items.len().saturating_sub(count);
    items.take(count).chain((rest > 0).then(|| format!("and {rest} more"))).collect()
}

/// One line in which nothing is markup.
fn text(raw: &str) -> String {
    escaped(&one_line(raw), true)
}

/// As `text`, but what stands between a pair of backticks stays code, as a command should.
fn prose(raw: &str) -> String {
    let line = one_line(raw);
    if line.matches('`').count() % 2 == 1 || line.contains("``") {
        return escaped(&line, true);
    }
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => escaped(part, index == 0),
        _ => format!("`{part}`"),
    };
    line.split('`').enumerate().map(part).collect()
}

fn one_line(raw: &str) -> String {
    let line = printable(&Vec::from_iter(raw.split_whitespace()).join(" "));
    let cut = line.chars().nth(LINE_CHARS).map(|_| '…');
    line.chars().take(LINE_CHARS).chain(cut).collect()
}

fn escaped(text: &str, starts_line: bool) -> String {
    let escape = |(index, character): (usize, char)| {
        let is_markup = "\\`*_[]<>&~|".contains(character)
            || (starts_line && index == 0 && "#-+".contains(character));
        is_markup.then_some('\\').into_iter().chain([character])
    };
    text.chars().enumerate().flat_map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pair_of_backticks_is_markup() {
        assert_eq!(prose("# `a_b` <i>\n\u{1b}x"), r"\# `a_b` \<i\>  x");
        assert_eq!(prose("`a_b ``c`"), r"\`a\_b \`\`c\`");
        assert_eq!(text("`a` | b"), r"\`a\` \| b");
    }
}
