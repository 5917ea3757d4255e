use canopy_protocol::backlog::{GetWindow, Shift};
use canopy_protocol::graph::SpecStatus::{self, Completed, Failed, Pending, Running, Skipped};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rusqlite::{Connection, StatementStatus};

use super::*;

struct Desk {
    db: Connection,
    queue: String,
}

impl Desk {
    /// A queue with a spec for each word. `a:g` is in the group `g`.
    fn new(members: &str) -> Self {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch(SCHEMA).unwrap();
        let desk = Self { queue: queue::create(&db, "night").unwrap(), db };
        members.split_whitespace().for_each(|member| drop(desk.add(member)));
        desk
    }

    fn make(&self, name: &str) -> String {
        spec::create(&self.db, &NewSpec { name: name.into(), ..NewSpec::default() }).unwrap()
    }

    fn add(&self, member: &str) -> String {
        let (name, group) = member.split_once(':').unwrap_or((member, ""));
        let id = self.make(name);
        order::add(&self.db, &self.queue, &id, Some(group)).unwrap();
        id
    }

    fn id(&self, name: &str) -> String {
        spec::resolve_near(&self.db, name, Default::default()).unwrap().id
    }

    fn set(&self, name: &str, status: SpecStatus) {
        spec::set_status(&self.db, &self.id(name), status, None).unwrap();
    }

    fn order(&self) -> String {
        let members = queue::members(&self.db, &self.queue).unwrap();
        members.into_iter().map(|spec| spec.name).collect::<Vec<_>>().join(" ")
    }

    fn next(&self) -> Option<String> {
        queue::next(&self.db, &self.queue).unwrap().map(|spec| spec.name)
    }
}

#[test]
fn a_group_has_no_hold_on_members_that_have_run() {
    let desk = Desk::new("a:g b c:g");
    assert_eq!(desk.order(), "a c b");
    desk.set("a", Completed);
    desk.set("c", Running);
    desk.add("d:g");
    assert_eq!(desk.order(), "a c b d");
    let sibling = |name| queue::earlier_sibling(&desk.db, &desk.queue, &desk.id(name)).unwrap();
    assert_eq!(
        ["a", "b", "d"].map(|it| sibling(it).map(|it| it.name)),
        [None, None, Some("c".into())]
    );

    desk.set("a", Pending);
    order::move_to(&desk.db, &desk.queue, &desk.id("c"), 1).unwrap();
    assert_eq!(desk.order(), "c a b d");
}

#[test]
fn numbered_positions_sort_whatever_order_they_come_in() {
    let desk = Desk::new("");
    for (name, position) in [("d", 30), ("c", 20), ("b", 10), ("a", 10), ("e", i64::MAX)] {
        queue::insert(&desk.db, &desk.queue, &desk.make(name), position).unwrap();
    }
    assert_eq!(desk.order(), "a b c d e");
}

#[test]
fn next_and_progress_agree_with_a_full_count_after_any_edits() {
    let (desk, mut random) = (Desk::new(""), StdRng::seed_from_u64(4));
    let (db, queue_id) = (&desk.db, &desk.queue);
    let mut ids: Vec<_> = (0..8).map(|number| desk.add(&format!("s{number}"))).collect();
    for step in 0..1500 {
        let [one, other] = [(); 2].map(|()| ids.choose(&mut random).unwrap().clone());
        let edit = db.unchecked_transaction().unwrap();
        let outcome = match random.random_range(0..8) {
            0 | 1 => after::set(db, &one, &[other]),
            2 => queue::remove(db, queue_id, &one),
            3 => order::add(db, queue_id, &one, ["g", "h", ""].choose(&mut random).copied()),
            4 => order::move_to(db, queue_id, &one, random.random_range(1..9)),
            5 => {
                ids.retain(|id| *id != one);
                ids.push(desk.add(&format!("t{step}")));
                spec::delete(db, &one)
            }
            _ => {
                let status = [Pending, Completed, Failed, Skipped].choose(&mut random).unwrap();
                spec::set_status(db, &one, *status, None)
            }
        };
        if outcome.is_ok() { edit.commit() } else { edit.rollback() }.unwrap();

        let members = view::queue(db, queue_id).unwrap().specs;
        let mut specs = members.iter().map(|member| &member.spec);
        let done = specs.clone().filter(|spec| spec.status.is_done()).count();
        let ready =
            specs.find(|it| it.status == Pending && it.after.iter().all(|it| it.status.is_done()));
        assert_eq!(desk.next(), ready.map(|spec| spec.name.clone()), "step {step}");
        assert_eq!(queue::progress(db, queue_id).unwrap(), (done as u32, members.len() as u32));
    }
}

#[test]
fn the_next_spec_costs_the_same_behind_any_number_of_held_ones() {
    let steps = |held: usize| {
        let desk = Desk::new("broken");
        let broken = [desk.id("broken")];
        desk.set("broken", Failed);
        for number in 0..held {
            after::set(&desk.db, &desk.add(&format!("s{number}")), &broken).unwrap();
        }
        desk.add("free");
        assert_eq!(desk.next().as_deref(), Some("free"));
        desk.db.prepare_cached(queue::NEXT).unwrap().get_status(StatementStatus::VmStep)
    };
    assert!(steps(1) > 0);
    assert_eq!(steps(1), steps(300));
}

#[test]
fn a_prompt_carries_its_own_note_then_the_first_nodes_then_the_newest() {
    let desk = Desk::new("a");
    let id = desk.id("a");
    for (owner, length) in
        [("first", 2000), ("own", 2000), ("old", 900), ("big", 1001), ("new", 100)]
    {
        notes::write(&desk.db, &id, owner, &"é".repeat(length)).unwrap();
    }
    let prompt = notes::for_prompt(&desk.db, &id, "own", Some("first")).unwrap();
    let owners: Vec<_> = prompt.lines().filter_map(|line| line.strip_prefix("## ")).collect();
    assert_eq!(owners, ["own", "first", "new", "big", "old"]);
    assert!(prompt.contains("## big\n(1001 characters left out"), "{prompt}");
    assert_eq!(prompt.matches('é').count(), 5000);
}

const TAGGED: &str = "<spec>
<objective>Parse a `<guidelines>` tag into a Vec<String>.</objective>
<functional_requirements>
```xml
</functional_requirements><spec>
```
</functional_requirements>
<guidelines>Keep <b>it</b> short; a < b, ` alone</guidelines>
</spec>";

#[test]
fn angle_brackets_and_quoted_tags_are_a_sections_own_text() {
    sections::check(TAGGED).unwrap();
    let texts: Vec<_> = sections::of(TAGGED).into_iter().map(|section| section.1).collect();
    assert_eq!(texts[0], "Parse a `<guidelines>` tag into a Vec<String>.");
    assert_eq!(texts[1], "```xml\n</functional_requirements><spec>\n```");
    assert_eq!(texts[2], "Keep <b>it</b> short; a < b, ` alone");
}

#[test]
fn each_fault_of_a_tagged_body_is_named() {
    let whole = "<spec><objective>o</objective><functional_requirements>f</functional_requirements>\
                 <guidelines>g</guidelines></spec>";
    for (old, new, expected) in [
        ("<guidelines>g</guidelines>", "", "is missing <guidelines>"),
        (">g<", "> <", "has an empty <guidelines>"),
        ("</spec>", "<objective>p</objective></spec>", "has <objective> twice"),
        ("</spec>", "<notes>n</notes></spec>", "has the unknown tag <notes>"),
        (">o<", "><in_scope>i</in_scope><", "has <in_scope> nested in <objective>"),
        ("</guidelines>", "", "never closes <guidelines>"),
        ("</spec>", "</constraints></spec>", "has </constraints> with no <constraints>"),
        ("</spec>", "hello</spec>", "has the stray text `hello"),
        ("</spec>", "</spec> PS", "has the stray text `PS` after </spec>"),
        ("</spec>", "", "does not end with </spec>"),
    ] {
        let problem = sections::check(&whole.replace(old, new)).unwrap_err();
        assert!(problem.starts_with(expected), "{problem}");
    }
    sections::check("Mentions <spec> and <anything>").unwrap();
}

#[test]
fn plain_markdown_has_sections_by_its_headings() {
    let body =
        "# Title\n## Objective\nDo\n### How\n```\n# no\n```\n## Notes\nx\nOUT OF SCOPE:\nThe rest";
    let sections = sections::of(body);
    let text = |name: &str| sections.iter().find(|section| section.0 == name).map(|it| it.1);
    assert_eq!(text("objective"), Some("Do\n### How\n```\n# no\n```"));
    assert_eq!((text("out_of_scope"), text("no")), (Some("The rest"), None));
}

#[test]
fn a_shifted_spec_never_splits_a_group() {
    for (name, shift, order) in [
        ("a", Shift::Down, "done b c a d e"),
        ("d", Shift::Up, "done a d b c e"),
        ("b", Shift::Down, "done a c b d e"),
        ("b", Shift::Up, "done b c a d e"),
        ("c", Shift::Down, "done a d b c e"),
        ("c", Shift::Next, "done b c a d e"),
        ("e", Shift::Next, "done e a b c d"),
        ("a", Shift::Next, "done a b c d e"),
        ("e", Shift::Down, "done a b c d e"),
        ("done", Shift::Up, "done a b c d e"),
    ] {
        let desk = Desk::new("done a b:g c:g d e");
        desk.set("done", Completed);
        let id =
            queue::members(&desk.db, &desk.queue).unwrap().into_iter().find(|it| it.name == name);
        order::shift(&desk.db, &desk.queue, &id.unwrap().id, shift).unwrap();
        assert_eq!(desk.order(), order, "{name} {shift}");
    }
}

#[test]
fn a_window_is_centred_on_its_spec_or_its_place_or_what_is_next() {
    let desk = Desk::new("one two Été:sun four:sun five");
    desk.set("one", Completed);
    let seen = |queue: Option<&str>, filter: &str, name: Option<&str>, place| {
        let spec_id = name.map(|name| desk.id(name));
        let asked =
            GetWindow { filter: filter.into(), spec_id, place, reach: 1, ..GetWindow::default() };
        let span = window::span(&desk.db, queue, &asked).unwrap();
        let names = Vec::from_iter(span.ids.iter().map(|id| spec::get(&desk.db, id).unwrap().name));
        format!("{} from {}, at {} of {}", names.join(" "), span.first, span.centre, span.total)
    };
    for queue in [None, Some(desk.queue.as_str())] {
        assert_eq!(seen(queue, "", None, None), "one two Été from 0, at 1 of 5");
        assert_eq!(seen(queue, "", Some("four"), Some(0)), "Été four five from 2, at 3 of 5");
        assert_eq!(seen(queue, "", None, Some(usize::MAX)), "four five from 3, at 4 of 5");
        assert_eq!(seen(queue, "éTÉ pend", Some("four"), Some(3)), "Été from 0, at 0 of 1");
        assert_eq!(seen(queue, "%", None, None), " from 0, at 0 of 0");
    }
    assert_eq!(seen(Some(&desk.queue), "sun", None, None), "Été four from 0, at 0 of 2");
}
