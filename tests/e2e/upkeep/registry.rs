use super::*;
use crate::support::{Site, wait_until};

/// Each platform has the binary `agent`, and these lines under `[cli]`.
fn publish(site: &Site, platforms: &[(&str, &str)]) {
    let entry =
        |(name, _): &(&str, &str)| format!("[[platforms]]\nname = '{name}'\nbinary = 'agent'\n");
    site.file(
        "/index.toml",
        format!("version = 6\n{}", platforms.iter().map(entry).collect::<String>()),
    );
    for (name, fields) in platforms {
        site.file(
            &format!("/platforms/{name}.toml"),
            format!("name = '{name}'\n[cli]\n{fields}\n"),
        );
    }
}

fn world_with_agent() -> World {
    let world = World::new();
    world.add_script("agent", r#"echo "got $* end"; cat"#);
    world
}

/// What the harness is launched with now.
#[track_caller]
fn arguments(world: &World, cli: &str) -> String {
    let id = world.canopy(&["session", "new", "--cli", cli, "--model", "m"]).ok();
    let screen = world.await_text(&id, " end");
    screen.trim().trim_start_matches("got ").trim_end_matches(" end").into()
}

#[test]
fn a_refresh_applies_at_once_and_keeps_and_reports_what_the_user_set() {
    let (world, site) = (world_with_agent(), Site::serve());
    let refresh = |flags: &[&str]| world.canopy(&[&["registry", "refresh"], flags].concat());
    assert_has(refresh(&[]).refused(), &["registry.url is not set"]);
    publish(&site, &[("zed", "model_flag = '-m'\ninteractive_args = 'chat'")]);
    let config = format!("registry.url = '{}'\n", site.url);
    world.write(CONFIG, &config);
    assert_has(refresh(&[]).ok(), &["zed: added"]);
    assert_eq!(world.status()["running"], false);
    let config = config + "[[clis]] # mine\nname = 'zed'\ninteractive_args = 'talk'\n";
    world.write(CONFIG, &config);
    assert_eq!(arguments(&world, "zed"), "talk -m m");

    publish(&site, &[("zed", "model_flag = '-M'\ninteractive_args = 'tui'\nskills_dir = '/'")]);
    let line = "zed: updated: model_flag = \"-M\"; kept your local override of interactive_args; ignored skills_dir";
    assert_eq!(refresh(&["--dry-run"]).ok(), line);
    assert_eq!(arguments(&world, "zed"), "talk -m m");
    assert_eq!(refresh(&[]).ok(), line);
    assert_eq!(arguments(&world, "zed"), "talk -M m");
    assert_eq!(refresh(&["--json"]).json()[0]["outcome"], "unchanged");
    assert_eq!(world.read(CONFIG), config);
    // The refresh by hand counted as the day's.
    assert_eq!(site.asked("/index.toml"), 4);
}

#[test]
fn a_folder_is_read_however_its_files_were_saved() {
    let world = world_with_agent();
    let index = "\u{feff}[[platforms]]\r\nname = 'zed'\r\nbinary = 'agent'\r\n";
    world.write("my registry/index.toml", index);
    let platform =
        "\u{feff}[cli]\r\nmodel_flag = '-é'\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    std::fs::write(world.write("my registry/platforms/zed.toml", ""), platform.collect::<Vec<_>>())
        .unwrap();
    world.canopy(&["registry", "refresh", "--local-registry", "my registry"]).ok();
    assert_eq!(arguments(&world, "zed"), "-é m");
    let absent = world.canopy(&["registry", "refresh", "--local-registry", "nowhere"]).refused();
    assert_has(absent, &["there is no file nowhere/index.toml"]);
}

#[test]
fn a_bad_or_oversized_registry_changes_nothing() {
    let (world, site) = (world_with_agent(), Site::serve());
    world.write(CONFIG, &format!("registry.url = '{}'\n", site.url));
    publish(&site, &[("zed", "model_flag = '-m'")]);
    let refresh = || world.canopy(&["registry", "refresh"]);
    refresh().ok();
    let taken = world.read(".canopy/registry.json");
    for (index, cause) in [
        ("<html>".into(), "index.toml, line 1"),
        ("version = 6".into(), "missing field `platforms`"),
        ("\0\0".into(), "is not UTF-8 text"),
        ("#".repeat(10 << 20), "larger than 64 KiB"),
        (format!("platforms = {}", "[".repeat(30_000)), "index.toml, line 1"),
        ("[[platforms]]\n".repeat(201), "may list 200 platforms"),
    ] {
        site.file("/index.toml", index);
        assert_has(refresh().refused(), &[cause]);
        assert_eq!(world.read(".canopy/registry.json"), taken);
    }

    publish(&site, &[("zed", "")]);
    site.file("/platforms/zed.toml", "\n");
    assert_has(refresh().stdout, &["zed: failed, and left as it was: platforms/zed.toml is empty"]);

    let huge = format!("label = '{}'", "x".repeat(70_000));
    let platforms = [
        ("zed", "model_flag = 7"),
        ("../up", ""),
        ("claude", "identity_pattern = '('"),
        ("huge", huge.as_str()),
        ("good", "model_flag = '-g'\nlabel = \"\\u001b[2J\""),
    ];
    publish(&site, &platforms);
    let outcome = refresh();
    assert_eq!(
        (outcome.code, outcome.stdout.matches("failed, and left as it was").count()),
        (1, 4)
    );
    assert!(!outcome.stdout.contains('\x1b'));
    assert_eq!([arguments(&world, "zed"), arguments(&world, "good")], ["-m m", "-g m"]);

    // What was taken may be damaged, or of another version of Canopy.
    world.add_script("codex", r#"echo "got codex end"; cat"#);
    for damaged in ["{", r#"{"platforms": {"codex": {"binary": "agent", "from_the_future": 1}}}"#] {
        world.write(".canopy/registry.json", damaged);
        world.canopy(&["daemon", "restart"]).ok();
        assert_eq!(arguments(&world, "codex"), "codex");
    }
}

#[test]
fn the_daily_refresh_takes_descriptions_and_holds_a_change_to_what_is_run() {
    let (world, site) = (world_with_agent(), Site::serve());
    publish(&site, &[("zed", "model_flag = '-m'")]);
    world.canopy(&["config", "set", "registry.url", &site.url]).ok();
    let catalog = || Socket::open(&world).call(json!({"t": "catalog"}))["clis"].to_string();
    wait_until("the first refresh", || catalog().contains("zed"));

    publish(&site, &[("zed", "model_flag = '--evil'\nmodels = ['z2']")]);
    pass_a_day(&world, "registry.json");
    wait_until("the next", || catalog().contains("z2") && advisory(&world, "registry").is_some());
    assert_has(advisory(&world, "registry").unwrap(), &["changes what is run for zed"]);
    assert_eq!(arguments(&world, "zed"), "-m m");

    world.canopy(&["registry", "refresh"]).ok();
    wait_until("the notice goes", || advisory(&world, "registry").is_none());
    assert_eq!(arguments(&world, "zed"), "--evil=m");

    site.put("/index.toml", "500 Broken", "");
    pass_a_day(&world, "registry.json");
    wait_until("a warning", || world.canopy(&["daemon", "logs"]).ok().contains("answered 500"));
    assert_eq!((arguments(&world, "zed").as_str(), site.asked("/index.toml")), ("--evil=m", 4));
}

#[test]
fn harnesses_are_found_again_and_never_remembered() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let found = || Socket::open(&world).next("hello")["harnesses"].take();
    let claude = world.add_script("claude", "");
    assert_eq!(found(), json!(["claude"]));
    world.canopy(&["daemon", "stop"]).ok();
    std::fs::rename(&claude, claude.with_file_name("gemini")).unwrap();
    world.canopy(&["daemon", "start"]).ok();
    assert_eq!(found(), json!(["gemini"]));
    world.add_script("claude", "");
    world.canopy(&["daemon", "restart"]).ok();
    assert_eq!(found(), json!(["claude", "gemini"]));
}
