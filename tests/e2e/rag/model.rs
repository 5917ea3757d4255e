//! Ranking by meaning, with a model of a few words and a hub on loopback.

use super::*;
use crate::support::{Site, Terminal};

const MEANINGS: [&str; 3] = ["car automobile", "dog puppy", "bread loaf"];
const DOCUMENTS: [(&str, &str); 3] =
    [("a.md", "Park the automobile"), ("b.md", "Walk the puppy"), ("c.md", "A car wash")];

/// The words of one meaning share a vector, which is at right angles to the others.
fn model(meanings: &[&str]) -> [(&'static str, Vec<u8>); 3] {
    let (mut vocabulary, mut table) = (json!({"[UNK]": 0}), vec![0.0_f32; meanings.len()]);
    for (axis, words) in meanings.iter().enumerate() {
        for word in words.split(' ') {
            vocabulary[word] = (table.len() / meanings.len()).into();
            table.extend((0..meanings.len()).map(|it| f32::from(it == axis)));
        }
    }
    let tokenizer = json!({
        "version": "1.0", "added_tokens": [], "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    });
    let (shape, offsets) = ([table.len() / meanings.len(), meanings.len()], [0, table.len() * 4]);
    let head = json!({"embeddings": {"dtype": "F32", "shape": shape, "data_offsets": offsets}})
        .to_string();
    let mut tensors = [&(head.len() as u64).to_le_bytes(), head.as_bytes()].concat();
    tensors.extend(table.iter().flat_map(|it| it.to_le_bytes()));
    [
        ("config.json", br#"{"normalize": true}"#.into()),
        ("tokenizer.json", tokenizer.to_string().into()),
        ("model.safetensors", tensors),
    ]
}

fn write_model(world: &World, meanings: &[&str]) {
    std::fs::create_dir_all(world.path("tiny")).unwrap();
    for (name, bytes) in model(meanings) {
        std::fs::write(world.path("tiny").join(name), bytes).unwrap();
    }
}

/// Only commands know of it: the daemon is running already.
fn add_hub(world: &mut World) -> Site {
    let hub = Site::serve();
    for (name, bytes) in model(&MEANINGS) {
        hub.put(
            &format!("/tiny/words/resolve/main/{name}"),
            &format!("302 Found\r\nLocation: /cdn/{name}"),
            "",
        );
        hub.file(&format!("/cdn/{name}"), bytes);
    }
    world.env.insert("HF_ENDPOINT".into(), hub.url.clone());
    hub
}

#[test]
fn with_a_model_from_a_folder_ranking_joins_words_and_meaning() {
    let world = indexed(&DOCUMENTS);
    let id = rag(&world, &["remember", "Buy a loaf"]);
    assert_eq!(places(&world, "car"), ["c.md:1"]);
    write_model(&world, &MEANINGS);
    rag(&world, &["model", "tiny"]);
    assert_eq!(places(&world, "car"), ["c.md:1", "a.md:1"]);
    assert_eq!(places(&world, "automobile"), ["a.md:1", "c.md:1"]);
    assert_eq!(places(&world, "wash"), ["c.md:1"]);
    assert_eq!(hits(&world, "bread")[0]["note"]["id"], id.trim());
    world.write("docs/a.md", "Another puppy");
    await_places(&world, "dog", &["a.md:1", "b.md:1"]);

    write_model(&world, &["dog wash", "car"]);
    rag(&world, &["backfill"]);
    assert_eq!(places(&world, "dog"), ["c.md:1"]);
    rag(&world, &["model", "none"]);
    assert_eq!(places(&world, "dog"), [""; 0]);
}

#[test]
fn a_model_is_downloaded_by_name_once_with_a_bar() {
    let mut world = indexed(&DOCUMENTS);
    let hub = add_hub(&mut world);
    let mut terminal = Terminal::open(world.command(&["rag", "model", "tiny/words"]), 80, 10);
    let screen = terminal.wait_for("by words and by meaning");
    assert!(
        String::from_utf8_lossy(&terminal.received).contains("─ Downloading the model")
            && !screen.contains("Downloading"),
        "{screen}"
    );
    world.canopy(&["daemon", "restart"]).ok();
    await_places(&world, "dog", &["b.md:1"]);
    assert_eq!(hub.asked("/cdn/model.safetensors"), 1);
}

#[test]
fn a_model_that_cannot_be_had_leaves_words_working_and_is_tried_again() {
    let mut world = indexed(&DOCUMENTS);
    let hub = add_hub(&mut world);
    let refusal = |name| world.canopy(&["rag", "model", name]).refused();
    assert!(refusal("../../etc/x").contains("there is no folder"));
    assert!(refusal("a/../b").contains("give a name such as"));
    assert!(refusal("tiny/absent").contains("check the name"));
    assert!(refusal("docs").contains("has no config.json"));
    hub.file("/cdn/model.safetensors", "cut short");
    assert!(refusal("tiny/words").contains("Model2Vec format"));
    assert_eq!(std::fs::read_dir(world.path(".canopy/models")).unwrap().count(), 0);
    let searched = world.canopy(&["rag", "search", "car"]);
    assert!(searched.stderr.contains("ranked by words alone"), "{}", searched.stderr);
    assert_eq!(searched.ok(), "docs/c.md:1: A car wash");

    hub.file("/cdn/model.safetensors", &model(&MEANINGS)[2].1);
    rag(&world, &["backfill"]);
    assert_eq!(places(&world, "dog"), ["b.md:1"]);
    let mistyped = world.canopy(&["rag", "model", "tiny/absent"]);
    assert!(mistyped.code == 1 && mistyped.stderr.contains("The model stays tiny/words."));
    await_places(&world, "dog", &["b.md:1"]);
}
