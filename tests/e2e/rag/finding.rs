//! What a query finds, and what is indexed at all.

use super::*;
use crate::support::wait_until;

#[test]
fn a_hit_has_its_file_line_passage_and_headings() {
    let filler = "Nothing of note is said on this line.\n".repeat(200);
    let guide = format!("# Guide\n\n## Deploys\n{filler}Roll back with the blue lever.\n{filler}");
    let world =
        indexed(&[("guide.md", &guide), ("sub/other.txt", "A lever.\n"), ("a.rs", "lever")]);
    let [hit] = &hits(&world, "LEVER blue")[..] else { panic!() };
    assert_eq!(
        json!([hit["line"], hit["heading"], hit["score"]]),
        json!([204, "Guide › Deploys", 1.0])
    );
    let within = 204 - hit["first_line"].as_u64().unwrap() as usize;
    assert_eq!(
        hit["text"].as_str().unwrap().lines().nth(within),
        Some("Roll back with the blue lever.")
    );
    let printed =
        "docs/sub/other.txt:1: A lever.\ndocs/guide.md:204: Roll back with the blue lever.";
    assert_eq!(rag(&world, &["search", "lever"]), printed);
    assert_eq!(rag(&world, &["search", "lever", "--limit", "1"]).lines().count(), 1);
    assert_eq!(rag(&world, &["search", "absent", "--json"]), "[]");
}

#[test]
fn punctuation_operators_and_scripts_without_spaces_are_just_text() {
    let world = indexed(&[
        ("a.md", "Intro\nPass foo-bar to main.rs, NOT near it.\n"),
        ("b.md", "bar foo, and rs main\nUn café très chaud\n"),
        ("zh.md", "标题\n我们用Rust写数据库，猫很喜欢。\n"),
        ("ja.mdx", "東京の天気は晴れです。\n京都と東北\n"),
        ("ko.txt", "서울에서 만나요\n"),
    ]);
    for (query, wanted) in [
        ("foo-bar", "a.md:2"),
        ("main.rs", "a.md:2"),
        ("--foo-bar", "a.md:2"),
        ("\"bar foo\"", "b.md:1"),
        ("pass \"", "a.md:2"),
        ("NOT", "a.md:2"),
        ("NEAR(it)*^:", "a.md:2"),
        ("CAFE tres", "b.md:2"),
        ("cha", "b.md:2"),
        ("where is the café kept?", "b.md:2"),
        ("猫", "zh.md:2"),
        ("数据", "zh.md:2"),
        ("数据库", "zh.md:2"),
        ("rust", "zh.md:2"),
        ("数据库怎么用", "zh.md:2"),
        ("東京", "ja.mdx:1"),
        ("東北", "ja.mdx:2"),
        ("서울", "ko.txt:1"),
        ("ko.txt", "ko.txt:1"),
    ] {
        assert_eq!(places(&world, query), [wanted], "{query}");
    }
    for query in
        ["\"", "\"\"", "*", "", " - ", "库数", "'; DROP TABLE words; --", "\u{1}", "\u{e31}"]
    {
        assert_eq!(places(&world, query), [""; 0], "{query}");
    }
    assert_eq!(hits(&world, "猫")[0]["text"], "标题\n我们用Rust写数据库，猫很喜欢。");
    assert!(
        world.canopy(&["rag", "search", &"a ".repeat(300)]).refused().contains("500 characters")
    );
}

#[test]
fn files_as_people_save_them_read_alike_or_are_reported() {
    let world =
        indexed(&[("clean.md", "# T\n\nzebra\n"), ("WINDOWS.MD", "\u{feff}# T\r\n\r\nzebra\r\n")]);
    let wide = Vec::from_iter("\u{feff}# T\r\rzebra".encode_utf16().flat_map(u16::to_le_bytes));
    std::fs::write(world.path("docs/wide.md"), wide).unwrap();
    std::fs::write(world.path("docs/latin.txt"), b"zebra caf\xe9").unwrap();
    std::fs::File::create(world.path("docs/huge.txt")).unwrap().set_len((10 << 20) + 1).unwrap();
    std::os::unix::fs::symlink(".", world.path("docs/loop")).unwrap();
    rag(&world, &["backfill"]);
    await_places(&world, "zebra", &["WINDOWS.MD:3", "clean.md:3", "wide.md:3"]);
    assert!(hits(&world, "zebra").iter().all(|hit| hit["text"] == "# T\n\nzebra"));
    assert!(reason_for_skipping(&world, "latin.txt").contains("save it as UTF-8"));
    assert!(reason_for_skipping(&world, "huge.txt").contains("10 MB"));
    assert!(world.canopy(&["rag", "add", "absent"]).refused().contains("there is no folder"));
    assert!(world.canopy(&["rag", "add", "docs/clean.md"]).refused().contains("is a file"));
}

#[test]
fn after_a_purge_a_folder_is_either_whole_again_or_said_to_be_missing() {
    let world = indexed(&[("a.md", "zebra")]);
    world.write("more/b.md", "okapi");
    rag(&world, &["add", "more"]);
    rag(&world, &["purge", "--yes"]);
    world.write("docs/new.md", "lion");
    await_places(&world, "zebra", &["a.md:1"]);
    let told = || world.canopy(&["rag", "search", "okapi"]).stderr;
    wait_until("the warning", || told().contains("more was purged; `canopy rag backfill`"));
    rag(&world, &["backfill"]);
    assert_eq!(hits(&world, "okapi").len(), 1);
    assert!(!told().contains("purged"));
}

#[test]
fn the_index_is_made_at_first_use_and_can_be_compacted_purged_and_mended() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    assert!(!world.path(".canopy/rag.db").exists());
    world.write("docs/a.md", "zebra");
    world.write("docs/long.txt", &String::from_iter((0..30_000).map(|it| format!("w{it} "))));
    rag(&world, &["add", "docs"]);
    rag(&world, &["auto-index", "stop"]);
    std::fs::remove_file(world.path("docs/long.txt")).unwrap();
    rag(&world, &["backfill"]);
    let bytes = || report(&world)["bytes"].as_u64().unwrap();
    let before = bytes();
    rag(&world, &["compact"]);
    assert!(bytes() < before / 3, "{} of {before}", bytes());
    assert_eq!(places(&world, "zebra"), ["a.md:1"]);

    assert!(world.canopy(&["rag", "purge"]).refused().contains("--yes"));
    rag(&world, &["purge", "--yes"]);
    assert_eq!(places(&world, "zebra"), [""; 0]);
    let told = world.canopy(&["rag", "search", "zebra"]).stderr;
    assert!(told.contains("`canopy rag backfill`"), "{told}");
    rag(&world, &["auto-index", "start"]);
    assert_eq!(places(&world, "zebra"), ["a.md:1"]);

    world.canopy(&["daemon", "stop"]).ok();
    world.write(".canopy/rag.db", &"no database".repeat(999));
    let _ = std::fs::remove_file(world.path(".canopy/rag.db-wal"));
    world.canopy(&["daemon", "start"]).ok();
    await_places(&world, "zebra", &["a.md:1"]);
}

#[test]
fn removing_a_folder_keeps_what_another_one_covers() {
    let world = indexed(&[("a.md", "zebra"), ("in/b.md", "zebra"), ("in2/c.md", "zebra")]);
    rag(&world, &["add", "docs/in/"]);
    await_places(&world, "zebra", &["a.md:1", "in/b.md:1", "in2/c.md:1"]);
    assert_eq!(rag(&world, &["remove", "docs"]), "The index has 1 document from 1 folder.");
    assert_eq!(places(&world, "zebra"), ["in/b.md:1"]);
    assert!(world.canopy(&["rag", "remove", "docs"]).refused().contains("was not added"));
}

#[test]
fn a_word_is_found_however_its_letters_are_encoded() {
    let parted = "\u{1107}\u{116e}\u{1109}\u{1161}\u{11ab}";
    let lines = ["The workﬂow", parted, "ＡＰＩ", "ﾃﾞｰﾀ", "καλημέρα", "ёлка", "مُحَمَّد"].join("\n");
    let world = indexed(&[("a.md", &lines), ("\u{1112}\u{116c}\u{110b}\u{1174}.md", "Minutes")]);
    let queries = ["workflow", "부산", "api", "データ", "ΚΑΛΗΜΕΡΑ", "елка", "محمد"];
    for (line, query) in (1..).zip(queries) {
        assert_eq!(places(&world, query), [format!("a.md:{line}")], "{query}");
    }
    assert_eq!(hits(&world, "workﬂow")[0]["text"], lines);
    assert_eq!(hits(&world, "회의")[0]["text"], "Minutes");
}

#[test]
fn a_long_line_is_printed_from_near_its_match() {
    let world = indexed(&[("a.md", &format!("{0} zebra {0}", "filler ".repeat(70)))]);
    assert!(rag(&world, &["search", "zebra"]).contains("filler  zebra filler"));
}

#[test]
fn a_gitignore_that_git_would_not_read_excludes_nothing() {
    let world = indexed(&[("a.md", "zebra")]);
    let project =
        crate::support::Project::new(&world, &[("sub/b.md", "zebra"), (".gitignore", "c.md")]);
    project.write("sub/c.md", "zebra");
    world.write(".gitignore", "*");
    rag(&world, &["add", "project/sub"]);
    assert_eq!(rag(&world, &["backfill"]), "The index has 2 documents from 2 folders.");
}
