use super::*;

/// A morning in January, and a Tuesday.
fn morning() -> ZonedDateTime {
    clock("2027-01-12T09:00:00Z", "UTC")
}

pub fn clock(now: &str, host_zone: &str) -> ZonedDateTime {
    let zone = zone::named(&host_zone.to_lowercase()).unwrap();
    now.parse::<Timestamp>().unwrap().to_zoned_datetime(zone)
}

fn reading(text: &str, now: &ZonedDateTime) -> String {
    let Some(Trouble { kind, resets_at, .. }) = read(text, now) else { return "none".into() };
    let reset = resets_at.map(|at| at.to_string()).unwrap_or_default();
    format!("{} {reset}", format!("{kind:?}").to_lowercase()).trim().into()
}

/// Each row's clock, message and reading.
pub fn rows() -> impl Iterator<Item = (ZonedDateTime, &'static str, String)> {
    let tables = [include_str!("limits.tsv"), include_str!("wordings.tsv")];
    tables.into_iter().flat_map(|table| table.lines().skip(1)).map(|row| {
        let cells: Vec<_> = row.split('\t').collect();
        (clock(cells[0], cells[1]), cells[2], cells[3..].join(" ").trim().into())
    })
}

#[track_caller]
fn assert_all_read(cases: impl Iterator<Item = (ZonedDateTime, String, String)>) {
    let misread = cases.filter_map(|(now, text, expected)| {
        let read = reading(&text, &now);
        (read != expected).then(|| format!("{text:?}: {read}, not {expected}\n"))
    });
    let misread: String = misread.collect();
    assert!(misread.is_empty(), "{misread}");
}

#[test]
fn every_known_wording_is_read() {
    assert_all_read(rows().map(|(now, text, expected)| (now, text.into(), expected)));
}

#[test]
fn colours_wraps_and_earlier_work_change_no_reading() {
    let dressings: [fn(&str) -> String; 5] = [
        |text| format!("\x1b[31m{text}\x1b[0m\r\n"),
        |text| format!("Updated src/main.rs, and I will wait 5 minutes.\n  ⎿  {text}"),
        |text| text.replace('\'', "’").replace('·', "∙"),
        |text| text.to_uppercase(),
        |text| {
            let middle = text.match_indices(' ').map(|(at, _)| at).find(|at| *at > text.len() / 2);
            middle.map_or(text.into(), |at| format!("{}\n   {}", &text[..at], &text[at..]))
        },
    ];
    let reports = rows().filter(|(_, text, kind)| kind != "none" && !text.starts_with("resets"));
    assert_all_read(reports.flat_map(|(now, text, expected)| {
        dressings.map(|dress| (now.clone(), dress(text), expected.clone()))
    }));
}

#[test]
fn talk_about_limits_is_no_limit() {
    let wrapped = "The banner is what people see when the\nusage limit is reached.";
    let talk = include_str!("talk.txt").lines().chain([wrapped, ""]);
    assert_all_read(talk.map(|text| (morning(), text.into(), "none".into())));
}

#[test]
fn a_known_error_needs_no_label() {
    let text = "The request could not be served as your team has exceeded its monthly usage limit";
    assert_eq!(read(text, &morning()), None);
    assert_eq!(read_error(text, &morning()).unwrap().kind, TroubleKind::Wait);
}

#[test]
fn only_some_words_spare_the_other_models() {
    for (text, expected) in [
        ("You have exhausted your capacity on this model.", true),
        ("You've hit your Opus limit · resets 3pm", true),
        ("You've hit your weekly limit · resets 3pm", false),
        ("You've hit your usage limit. Upgrade to Pro or try again later.", false),
    ] {
        assert_eq!(read(text, &morning()).unwrap().is_of_one_model(), expected, "{text}");
    }
}

#[test]
fn no_cut_of_a_message_panics_and_a_long_one_is_cut() {
    for (now, text, _) in rows().step_by(3) {
        for (at, _) in text.char_indices().step_by(5) {
            read(&text[..at], &now);
            read(&text[at..], &now);
        }
    }
    let long = "Rate limit exceeded é ".repeat(100_000);
    assert!(read(&long, &morning()).unwrap().message.chars().count() <= MAX_MESSAGE_CHARS);
}
