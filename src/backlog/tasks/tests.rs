use super::*;

fn read(files: &[(&str, &[u8])], arguments: &[&str]) -> Result<Tasks> {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    fs::create_dir(root.join("My tasks")).unwrap();
    for (name, content) in files {
        fs::write(root.join("My tasks").join(name), content).unwrap();
    }
    let arguments: Vec<_> = arguments.iter().map(|&argument| argument.to_owned()).collect();
    Tasks::read(&arguments, &root, &root)
}

fn titles(tasks: &Tasks) -> Vec<&str> {
    tasks.tasks.iter().map(|task| task.spec.name.as_str()).collect()
}

#[test]
fn a_folder_is_read_in_natural_order_and_each_file_finds_its_title() {
    let files: &[(&str, &[u8])] = &[
        ("10 last.MD", b"```sh\n# a comment\n```\nDo it."),
        ("2.md", b"---\ntitle: \"fix(ui): wrap\" # why\nscope: tui\n---\n# Not this\n"),
        ("03.md", b"Intro\n\n## Port to C#\n"),
        ("4.markdown", b"Underlined\n===\n"),
        ("README.md", b"# About"),
        ("._2.md", b"\0"),
        ("notes.txt", b"no"),
    ];
    let tasks = read(files, &["My tasks/", "My tasks/2.md"]).unwrap();
    assert_eq!(titles(&tasks), ["fix(ui): wrap", "Port to C#", "Underlined", "10 last"]);
    assert_eq!(tasks.tasks[0].spec.spec_scope.as_deref(), Some("tui"));
    assert_eq!(tasks.tasks[0].spec.description, "# Not this");
    assert_eq!(tasks.name, "my-tasks");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let windows = "\u{feff}\r\n--- \r\ntype: fix\r\n---\r\n# Café\r\nText\r\n";
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [windows.as_bytes(), &utf16] {
        let spec = read(&[("a.md", content)], &["My tasks"]).unwrap().tasks.remove(0).spec;
        assert_eq!((spec.name.as_str(), spec.description.as_str()), ("Café", "# Café\nText"));
        assert_eq!(spec.spec_type.as_deref(), Some("fix"));
    }
}

#[test]
fn only_a_pure_checklist_is_split() {
    let list = b"# To do\n- [x] Old\n- [ ] One\n  in detail\n* [ ] Two\n";
    let tasks = read(&[("a.md", list), ("b.md", b"# Whole\nWhy.\n- [ ] Part")], &["My tasks"]);
    let tasks = tasks.unwrap();
    assert_eq!(titles(&tasks), ["One", "Two", "Whole"]);
    assert_eq!(tasks.tasks[0].spec.description, "One\n  in detail");
}

#[test]
fn a_sentence_is_a_task_and_a_mistyped_path_is_not() {
    let tasks = read(&[], &["Fix the typo in docs/README.md", "修复登录"]).unwrap();
    assert_eq!(titles(&tasks), ["Fix the typo in docs/README.md", "修复登录"]);
    for mistyped in ["taks", "tâches", "My taks/", "My tasks/no such.md"] {
        let message = read(&[], &[mistyped]).unwrap_err().to_string();
        assert!(message.starts_with("there is no file or folder"), "{message}");
    }
}

#[test]
fn a_file_that_is_no_task_is_refused_by_name() {
    let large = vec![b'a'; (1 << 20) + 1];
    let list: String = (0..=MAX_TASKS).map(|number| format!("- [ ] {number}\n")).collect();
    let too_many = read(&[("a.md", list.as_bytes())], &["My tasks"]).unwrap_err().to_string();
    assert_eq!(too_many, "that is 10001 tasks; take at most 10000 at a time");
    for (content, expected) in [
        (&b" \n"[..], "is empty"),
        (b"\x89PNG\0", "is not UTF-8 text"),
        (&large, "is over 1 MiB"),
        (b"---\ntype: bug\n---\nText", "has the type `bug`"),
    ] {
        let message = read(&[("a.md", content)], &["My tasks"]).unwrap_err().to_string();
        assert!(message.contains(&format!("My tasks/a.md {expected}")), "{message}");
    }
}

#[test]
fn after_is_read_in_each_way_that_yaml_writes_a_list() {
    for written in [
        "after: [one, 'two, too'] # why, and how",
        "after: one, \"two, too\"",
        "# Order\nAfter: # first\n  - one # why\n\n  - two, too\ngroup: g",
        "after:\n- \"one\"\n- 'two, too'",
        "after: [\n  one,\n  \"two, too\",\n]",
    ] {
        let text = format!("---\n{written}\n---\nText");
        assert_eq!(Document::parse(&text).list("after"), ["one", "two, too"], "{written}");
    }
    for nothing in ["after:", "after: []", "after: null", "after: # none"] {
        let text = format!("---\n{nothing}\ntype: fix\n---\nText");
        assert_eq!(Document::parse(&text).list("after"), [""; 0], "{nothing}");
    }
}

#[test]
fn items_that_read_alike_stay_apart_when_one_is_ticked() {
    let origins = |list: &[u8]| {
        let tasks = read(&[("a.md", list)], &["My tasks"]).unwrap().tasks;
        tasks.iter().map(|task| task.origin().replace("My tasks/a.md", "")).collect::<Vec<_>>()
    };
    assert_eq!(origins(b"# A\n1. [ ] Test\n# B\n1. [ ] Test"), ["#Test", "#Test (2)"]);
    assert_eq!(origins(b"# A\n1. [x] Test\n# B\n1. [ ] Test"), ["#Test (2)"]);
}
