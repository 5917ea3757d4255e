//! The phrases by which each kind of trouble is known.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::TroubleKind::{self, Login, Network, Pay, Retry, Wait};
use super::pattern;

/// What makes a number an HTTP status.
const STATUS: &str =
    r#"(?:status(?:_| ?)(?:code)?|http(?:/[\d.]+)?|error(?: code)?|code|rejected)"?[\s:=(]+"#;
/// The words that make a limit one of use, and not of size, depth or turns.
const OF_USE: &str = r"(?:usage|session|weekly|daily|monthly|hourly|\d+[-\s](?:hour|day|h)|opus|sonnet|haiku
    |plan|message|messages|subscription|premium requests?|free(?: tier)?)";
const SPENT: &str =
    r"(?:(?:has|have|was|is) )?(?:been )?(?:reached|exceeded|exhausted|hit|used up|depleted)";
const SPEND: &str = r"(?:hit|reached|exceeded|exhausted|used(?: up)?(?: all)?(?: of)?|exceed)
    \s+(?:your|the|its)";

/// The first that occurs decides, so each stands before those whose words it may contain.
const PHRASES: [(TroubleKind, &str); 10] = [
    (Retry, r"temporarily limiting requests|not your usage limit"),
    (
        Wait,
        r"{spend} (?:[\w'-]+ ){0,2}?(?:daily|weekly) quota
        |(?:quota|limit) {spent}[^\n]{0,120}?(?:per[-_\s]?day|daily)",
    ),
    (
        Pay,
        r"{spend} (?:[\w'-]+ ){0,3}?(?:spend(?:ing)?|billing|credit|budget) (?:limit|cap)\b
        |(?:spend(?:ing)?|billing(?: hard)?|credit) (?:limit|cap) {spent}
        |(?:credit|account) balance (?:is )?too low
        |insufficient[_\s](?:credits?|balance|funds|quota|account balance)
        |(?:(?:ran|run|are|'re) )?out of credits|no (?:more )?credits (?:left|remaining)
        |credits (?:are )?{spent}|requires more credits|(?:no|add a) payment method
        |payment required|{spend} credits\b|(?:monthly|daily) budget {spent}
        |(?:subscription|trial) has (?:expired|ended)|billing_(?:error|hard_limit_reached)
        |(?:quota exceeded|exceeded your current quota)[^\n]{0,40}\n?[^\n]{0,40}billing
        |{status}402\b",
    ),
    (
        Retry,
        r"(?:quota|limit) {spent}[^\n]{0,120}?per[-_\s]?(?:min|sec)
        |resource has been exhausted",
    ),
    (
        Wait,
        r"{spend} (?:[\w'.-]+ ){0,3}?{of_use} (?:limits?|cap|allowance)\b
        |(?:hit|reached|exceeded) your (?:current )?limit\b
        |{spend} (?:[\w'.-]+ ){0,3}?(?:quota|capacity|allowance)\b
        |{of_use} (?:limit|cap|allowance) {spent}|quota {spent}
        |limit (?:reached|exceeded|hit)[^\w]{1,8}(?:it )?resets?\b
        |(?:your|usage) (?:limit|quota) (?:will )?resets? (?:at|in|on|after)\b
        |out of (?:extra |free )?(?:usage|messages|quota)|no quota (?:left|remaining)
        |free usage exceeded|usage_limit_(?:reached|exceeded)|quota_(?:exceeded|exhausted)",
    ),
    (
        Retry,
        r"rate[-\s]?limits? {spent}|{spend} (?:[\w'-]+ ){0,3}?rate[-\s]limit\b
        |rate[-\s]limited\b|rate_limit_(?:error|exceeded)|ratelimiterror|too many requests
        |resource_exhausted|overloaded_error|overloaded[^\w\n]*(?:$|\n|please|try)
        |(?:servers?|model|api|service|engine) (?:is |are )?(?:currently |temporarily )?
        (?:overloaded|at capacity|over capacity)
        |experiencing high (?:demand|load|traffic)|no capacity available
        |service (?:temporarily )?unavailable|bad gateway|gateway time-?out
        |{status}(?:429|50[234]|529)\b",
    ),
    (
        Login,
        r"(?:invalid|incorrect|missing|expired|revoked)[_\s]
        (?:x-api-key|api[_\s]key|(?:bearer|oauth|access|refresh|auth) token|authentication|credentials)
        |api key (?:is )?(?:not valid|invalid|missing|expired)|api_key_invalid|invalid_grant
        |not (?:logged|signed) in\b|not authenticated|must be (?:logged|signed) in\b
        |please (?:run /login|(?:log|sign) ?in\b|re-?authenticate)
        |(?:oauth|access|refresh|auth|authentication|login|your) (?:token|session|login)
         \s+(?:has |is |was )?(?:been )?(?:expired|revoked|could not be refreshed)
        |authentication[_\s](?:error|failed|required)|failed to authenticate|login (?:required|expired)
        |no auth type is selected|missing \w+_api_key
        |please set an auth method|(?:401|error):? unauthorized|unauthenticated|{status}401\b",
    ),
    (
        Network,
        r"e(?:connrefused|connreset|notfound|timed?out|netunreach|hostunreach|ai_again)\b
        |connection ?(?:refused|reset|error|failed|timed out|closed|lost)|connect timeout
        |network (?:error|is unreachable|is down|request failed)|waiting for network
        |(?:unable to|cannot|can't|could not|couldn't|failed to) (?:connect to\b|connect\.|resolve host)
        |fetch failed|socket hang up|error sending request|stream disconnected|request timed out
        |failure in name resolution|failed to lookup address|no route to host",
    ),
    // Whatever has run out, a time to come back makes it a usage limit.
    (
        Wait,
        r"(?:limit {spent}|out of \w+)[^\n]{0,60}?\n?[^\n]{0,30}?
        \b(?:resets|(?:reset|try again|come back) (?:at|in|on|after|tomorrow))\b",
    ),
    // A reset that is given alone.
    (Wait, r"^ ?resets (?:at |on )?(?:[a-z]{3,9} \d\d?,? (?:at )?)?\d\d?(?::\d\d)? ?[ap]m\b"),
];

static KINDS: LazyLock<[(TroubleKind, Regex); PHRASES.len()]> = LazyLock::new(|| {
    PHRASES.map(|(kind, phrases)| {
        let phrases = (phrases.replace("{status}", STATUS).replace("{of_use}", OF_USE))
            .replace("{spent}", SPENT)
            .replace("{spend}", SPEND);
        (kind, pattern(&format!(r"\b(?:{phrases})")))
    })
});

/// Limits of other things than an account.
static OTHER_LIMITS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:disk|storage|memory|cpu|inode|file|context|recursion) (?:usage )?(?:quota|limit|capacity)
        |\b(?:github|gitlab|npm|pull) (?:api )?rate limit|out of (?:memory|range|bounds|disk|space)",
    )
});

static ONE_MODEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:on|for) (?:this |the )?model\b|\b(?:selected|this|the) model is\b
        |\b(?:opus|sonnet|haiku|pro|flash) (?:\w+ ){0,2}(?:limit|quota)
        |\b(?:limit|quota) (?:reached |exceeded )?for (?:gpt|gemini|opus|sonnet|haiku|o\d)
        |\b(?:switch to|try) (?:a different|another) model",
    )
});

fn find<'a>(phrases: &'a Regex, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let others: Vec<_> = OTHER_LIMITS.find_iter(text).map(|other| other.range()).collect();
    let found = phrases.find_iter(text).map(|found| found.range());
    found.filter(move |at| !others.iter().any(|other| other.start < at.end && at.start < other.end))
}

pub fn all_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    KINDS.iter().flat_map(move |(_, phrases)| find(phrases, text))
}

pub fn kind_of(text: &str) -> Option<TroubleKind> {
    KINDS.iter().find(|(_, phrases)| find(phrases, text).next().is_some()).map(|(kind, _)| *kind)
}

pub fn name_one_model(text: &str) -> bool {
    ONE_MODEL.is_match(text)
}
