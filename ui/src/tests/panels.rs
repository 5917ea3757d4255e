//! Agents' panels, and how Markdown, diffs and tables look in them.

use canopy_protocol::Event as Pushed;
use canopy_protocol::layout::View;
use canopy_protocol::vista::{
    AckVista, Author, FilledTab, GetPanelTab, MAX_TABS, Panel, PanelTab, TabContent, VistaCall,
};
use serde_json::{Value, from_value, json};

use super::fixtures;
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};
use crate::update::Effect;

const PLAN: &str = "# Rate limits\n\nThe **window** is *sliding*, see `Limiter::take` and \
    [the RFC](https://example.org/rfc). ~~Fixed windows~~ let a burst through.\n\n\
    ## Steps\n\n1. Count requests for each key, in a ring that is swept as it is read\n   \
    - [x] the ring\n   - [ ] the sweep\n2. Answer 429\n\n\
    > Old clients retry at once.\n>\n> They need a `Retry-After`.\n\n\
    ```rust\nif used >= limit {\n\treturn Err(TooMany);\n}\n```\n\n---\n\n\
    | Route | Limit | Note |\n|---|--:|:-:|\n| /login | 5 | strict |\n| /search | 600 | 模块 |\n";

const PATCH: &str = "diff --git a/src/limit.rs b/src/limit.rs\nindex 1..2 100644\n\
    --- a/src/limit.rs\n+++ b/src/limit.rs\n@@ -10,3 +10,4 @@ impl Limiter\n fn take(&mut self) {\n\
    -    if self.used > self.limit {\n+    if self.used >= self.limit {\n\
    +        self.refused += 1; // a long remark, which goes on well past the edge of a narrow pane\n\
    --- /dev/null\n+++ b/NOTES\n@@ -0,0 +1 @@\n+sliding\n\\ No newline at end of file\n";

fn specs() -> TabContent {
    let rows = json!([
        ["Spec", "Tries", "Why it stopped"],
        [
            "FIX-9 login",
            3,
            "The session cookie is dropped behind the proxy, so the test never passes"
        ],
        ["FEAT-8", 12, "Out of time"],
        ["DOC-2"],
    ]);
    TabContent::Table(from_value(rows).unwrap())
}

fn author() -> Author {
    Author::Session("s1".into())
}

/// Each tab's id is its title.
fn show(rig: &mut Rig, tabs: &[(&str, TabContent)], time: i64) {
    let fill = |(title, content): &(&str, TabContent)| {
        let (tab_id, title, updated_at) =
            (title.to_string(), title.to_string(), fixtures::after(time));
        let tab = PanelTab { tab_id, title, kind: content.kind(), updated_at };
        FilledTab { tab, content: content.clone() }
    };
    let filled: Vec<_> = tabs.iter().map(fill).collect();
    let item = Panel { author: author(), tabs: filled.iter().map(|it| it.tab.clone()).collect() };
    rig.on(move |get: GetPanelTab| {
        Ok(filled.iter().find(|it| it.tab.tab_id == get.tab_id).unwrap().clone())
    });
    rig.push(Pushed::PanelChanged { item });
    let view = View::Panel(author());
    if rig.layout.showing(&view).is_none() {
        assert!(rig.layout.put_beside(view, &author().view()));
        rig.push(Pushed::LayoutChanged { layout: rig.layout.clone() });
    }
}

fn three() -> [(&'static str, TabContent); 3] {
    let (patch, plan) = (TabContent::Diff(PATCH.into()), TabContent::Markdown(PLAN.into()));
    [("The fix", patch), ("Parked specs", specs()), ("Plan", plan)]
}

fn with_panel(cols: u16, rows: u16) -> Rig {
    let mut rig = Rig::shell(cols, rows);
    show(&mut rig, &three(), 0);
    rig
}

fn showing(content: TabContent, cols: u16) -> Rig {
    let mut rig = Rig::shell(cols, 24);
    show(&mut rig, &[("It", content)], 0);
    rig
}

const SCENES: &[(&str, Scene)] = &[
    ("panel_markdown", with_panel),
    ("panel_diff", |cols, rows| pressing(with_panel(cols, rows), "\x02o\t")),
    ("panel_table", |cols, rows| pressing(with_panel(cols, rows), "\x02o[")),
];

#[test]
fn panels_look_as_recorded_and_survive_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(SCENES);
}

/// The value, or the error.
fn acknowledgement(rig: &mut Rig, author: Author, tool: &str, tab: Option<&str>) -> Value {
    let (turn_id, tool_call_id) = ("turn".into(), "call".into());
    let (tool_name, tab_id) = (tool.into(), tab.map(Into::into));
    rig.push(Pushed::VistaCalled(VistaCall { author, turn_id, tool_call_id, tool_name, tab_id }));
    let ack = rig.requests::<AckVista>().pop().unwrap();
    assert_eq!((&*ack.turn_id, &*ack.tool_call_id, &*ack.tool_name), ("turn", "call", tool));
    assert_eq!((ack.ok, ack.ok), (ack.error.is_none(), ack.detail.is_none()));
    ack.value.map_or(json!(ack.error), Value::Object)
}

#[test]
fn each_call_is_acknowledged_with_its_value_or_a_typed_error() {
    let mut rig = with_panel(80, 24);
    for (tool, tab, wanted) in [
        ("vista_open", Some("new"), json!({"tabId": "new"})),
        ("vista_update", Some("Plan"), json!({"updated": true})),
        ("vista_close", Some("Plan"), json!({"closed": true})),
        ("vista_update", Some("new"), json!("unknown-tab")),
        ("vista_close", None, json!("invalid-args")),
        ("vista_spin", None, json!("unknown-tool")),
    ] {
        assert_eq!(acknowledgement(&mut rig, author(), tool, tab), wanted, "{tool}");
    }
    assert_eq!(acknowledgement(&mut rig, author(), "vista_list", None)["tabs"][1]["kind"], "table");
    let other = Author::Thread("s1".into());
    assert_eq!(acknowledgement(&mut rig, other, "vista_list", None), json!({"tabs": []}));

    let names: Vec<_> = (0..MAX_TABS).map(|n| n.to_string()).collect();
    show(&mut rig, &names.iter().map(|name| (&**name, specs())).collect::<Vec<_>>(), 0);
    assert_eq!(acknowledgement(&mut rig, author(), "vista_open", Some("new")), "tab-refused");
}

#[test]
fn only_the_tab_on_screen_is_fetched_and_a_reader_is_left_in_peace() {
    let mut rig = pressing(with_panel(80, 24), "ls");
    assert_eq!((rig.inputs("s1").len(), rig.requests::<GetPanelTab>().len()), (1, 1));
    rig.press("\x02oG");
    let mut tabs = three().to_vec();
    tabs[2].1 = TabContent::Markdown(PLAN.replace("strict", "lax"));
    tabs.push(("Late", TabContent::Markdown("the newest".into())));
    show(&mut rig, &tabs, 1);
    assert!(rig.says("/login 5 lax"), "{}", rig.text());
    rig.press("\t");
    assert!(rig.says("the newest"));
}

#[test]
fn a_table_is_copied_for_a_spreadsheet_and_a_diff_scrolls_sideways() {
    let mut rig = pressing(pressing(with_panel(80, 24), "\x02o["), "y");
    let Some(Effect::Copy(copied)) = rig.effects.pop() else { panic!("nothing was copied") };
    assert!(copied.ends_with("\nFEAT-8\t12\tOut of time\nDOC-2"), "{copied}");
    rig.press("[");
    rig.press("llllllll");
    assert!(rig.says("+‹past the edge"), "{}", rig.text());
}

#[test]
fn a_table_with_no_room_for_its_columns_becomes_records() {
    assert!(showing(specs(), 50).says("Spec FEAT-8 Tries 12"), "{}", showing(specs(), 50).text());
}

#[test]
fn nothing_that_an_agent_writes_acts_on_the_terminal() {
    let evil = "a\x1b]52;c;eA==\x07\u{9b}2J\u{202e}z";
    let everywhere = format!(
        "# {evil}\n&#27;[5m `{evil}` [x](<{evil}>) <b {evil}>\n```\n{evil}\n```\n|{evil}|\n|-|\n"
    );
    for content in [
        TabContent::Markdown(everywhere),
        TabContent::Diff(format!("--- {evil}\n+++ {evil}\n@@ {evil}\n+{evil}")),
        TabContent::Table(from_value(json!([[evil], [evil]])).unwrap()),
    ] {
        let mut rig = showing(content, 99);
        rig.resize(99, 24);
        assert!(rig.says("a␛]52"), "{}", rig.text());
        let acts = ["\x1b]52", "\x1b[5m", "\u{9b}", "\u{202e}"];
        assert!(acts.iter().all(|act| !rig.painted.contains(act)));
    }
}

#[test]
fn any_text_is_drawn_at_any_width() {
    let words =
        ["\n", "> ", "- ", "1. ", "|", "```", "@@ -4294967295 +", "--- ", "+++ ", "模", "\t"];
    canopy_fuzz::run(150, |fuzzer| {
        let mut damaged = |sample| fuzzer.damage_text(sample, &words);
        for content in [TabContent::Markdown(damaged(PLAN)), TabContent::Diff(damaged(PATCH))] {
            let mut rig = showing(content, 60);
            [12, 17].into_iter().for_each(|cols| rig.resize(cols, 8));
        }
    });
    assert!(showing(TabContent::Markdown("> - ".repeat(5000) + "deep"), 80).says("deep"));
}
