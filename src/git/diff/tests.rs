use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::SystemTime;

use canopy_protocol::review::{LineEnd, MAX_LINE_BYTES};

use super::*;
use crate::git::tests::{commit, repository};

fn write(repo: &Repo, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::write(repo.root.join(path), content).unwrap();
}

async fn on_disk(repo: &Repo) -> NewSide {
    NewSide::Disk { untracked: repo.untracked_files().await.unwrap() }
}

fn summary(comparison: &Comparison) -> Vec<String> {
    let line = |it: &canopy_protocol::review::DiffLine| {
        let end = it.end.map(|end| format!("<{end}>")).unwrap_or_default();
        format!(" |{}{}{}{end}", it.new.or(it.old).unwrap_or(0), it.sign(), it.text)
    };
    let file = |it: &FileDiff| {
        let lines: String = it.lines.iter().filter(|it| it.is_change()).map(line).collect();
        let old = it.old_path.as_ref().map(|old| format!("{old} > ")).unwrap_or_default();
        let modes = it.mode_change().map(|(old, new)| format!(" {old}>{new}")).unwrap_or_default();
        let FileDiff { change, path, content, added, removed, .. } = it;
        format!("{change} {old}{path}{modes} {content} +{added} -{removed}{lines}")
    };
    comparison.files.iter().map(file).collect()
}

fn everything_in(folder: &Path, found: &mut BTreeMap<PathBuf, (SystemTime, Vec<u8>)>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, about) = (entry.path(), entry.metadata().unwrap());
        if about.is_dir() {
            everything_in(&path, found);
        }
        found.insert(path.clone(), (about.modified().unwrap(), fs::read(path).unwrap_or_default()));
    }
}

#[tokio::test]
async fn every_kind_of_change_reads_the_same_under_any_settings_and_nothing_is_touched() {
    let (_folder, repo) = repository().await;
    let moved = "one\ntwo\nthree\nfour\nfive\n";
    let before = [
        ("crlf", "a\r\nb\r\n"),
        ("gone", "-- x\n"),
        ("link", "was a file\n"),
        ("old name", moved),
        ("run.sh", "true\n"),
        ("tail", "a\n\nb\n"),
        ("touched", "\0same"),
    ];
    before.iter().for_each(|(path, content)| write(&repo, path, content));
    let base = commit(&repo, "picture", "\0one").await;

    write(&repo, "crlf", "a\r\nb\n");
    for path in ["gone", "link", "old name"] {
        fs::remove_file(repo.root.join(path)).unwrap();
    }
    symlink("tail", repo.root.join("link")).unwrap();
    write(&repo, "new b name", moved.replace("five", "5"));
    fs::set_permissions(repo.root.join("run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    write(&repo, "tail", "a\n\nb");
    std::fs::File::open(repo.root.join("touched"))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    write(&repo, "picture", "\0two");
    write(&repo, "-é \"q\"\t\n*", b"caf\xE9 \x1b[2J\ndiff --git a/tail b/tail\n");
    write(&repo, "empty", "");
    write(&repo, ".env", "ignored");
    let expected = [
        "added -é \"q\"\t\n* text +2 -0 |1+caf\\xE9 \x1b[2J |2+diff --git a/tail b/tail",
        "modified crlf text +1 -1 |2-b<crlf> |2+b",
        "added empty text +0 -0",
        "deleted gone text +0 -1 |1--- x",
        "modified link 100644>120000 text +1 -1 |1-was a file |1+tail<missing>",
        "renamed old name > new b name text +1 -1 |5-five |5+5",
        "modified picture binary +0 -0",
        "modified run.sh 100644>100755 text +0 -0",
        "modified tail text +1 -1 |3-b |3+b<missing>",
    ];
    let plain = repo.compare(&base, &on_disk(&repo).await, None).await.unwrap();
    assert_eq!(summary(&plain), expected);

    let settings = "[diff]\nexternal = false\nnoprefix = true\nmnemonicPrefix = true\ncontext = 0\n\
        renames = false\nsuppressBlankEmpty = true\nautoRefreshIndex = false\norderFile = .git/order\n\
        [diff \"shout\"]\ntextconv = false\n[color]\nui = always\n\
        [core]\nquotePath = false\nsplitIndex = true\n";
    let config = fs::read_to_string(repo.root.join(".git/config")).unwrap();
    write(&repo, ".git/config", config + settings);
    write(&repo, ".git/order", "tail\n");
    fs::create_dir_all(repo.root.join(".git/info")).unwrap();
    write(&repo, ".git/info/attributes", "tail diff=shout\n");
    // An agent's git is in the middle of something.
    write(&repo, ".git/index.lock", "");
    let (mut repo, mut before, mut after) = (repo, BTreeMap::new(), BTreeMap::new());
    repo.env.insert("GIT_DIFF_OPTS".into(), "-u0".into());
    everything_in(&repo.root, &mut before);
    let configured = repo.compare(&base, &on_disk(&repo).await, None).await.unwrap();
    everything_in(&repo.root, &mut after);
    assert_eq!(configured.files, plain.files);
    assert!(before == after);

    fs::remove_file(repo.root.join(".git/index.lock")).unwrap();
    let tip = NewSide::Commit(commit(&repo, "empty", "").await);
    assert_eq!(repo.compare(&base, &tip, None).await.unwrap().files, plain.files);
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn a_conflict_a_nested_repository_and_a_name_that_is_not_utf8_are_shown() {
    let (_folder, repo) = repository().await;
    commit(&repo, "both", "0\n").await;
    repo.git(["switch", "--create", "other"]).await.unwrap();
    commit(&repo, "both", "1\n").await;
    repo.git(["switch", "main"]).await.unwrap();
    let base = commit(&repo, "both", "2\n").await;
    repo.git(["merge", "other"]).await.unwrap_err();
    repo.git(["init", "inner"]).await.unwrap();
    write(&repo, OsStr::from_bytes(b"caf\xE9"), "x\n");
    let expected = [
        "modified both text +4 -0 |1+<<<<<<< HEAD |3+======= |4+1 |5+>>>>>>> other",
        "added caf\\xE9 text +1 -0 |1+x",
        "added inner/ repository +0 -0",
    ];
    assert_eq!(summary(&repo.compare(&base, &on_disk(&repo).await, None).await.unwrap()), expected);
    let failure = repo.compare(&"1".repeat(40), &NewSide::Commit(base), None).await.unwrap_err();
    assert!(failure.to_string().contains("bad object"), "{failure}");
}

#[tokio::test]
async fn a_diff_past_the_limit_lists_every_file_and_gives_the_lines_that_are_asked_for() {
    let (_folder, repo) = repository().await;
    let base = repo.head().await.unwrap();
    for (path, lines) in [("a", 10), ("b", 9000), ("c", 10), ("d", 10), ("e", 10), ("f", 9000)] {
        write(&repo, path, format!("{path}\n").repeat(lines));
    }
    let new = on_disk(&repo).await;
    let contents = async |from| {
        let files = repo.compare_within(&base, &new, from, 1200).await.unwrap().files;
        assert_eq!(files.iter().map(|file| file.added).sum::<u32>(), 18_040);
        assert!(
            files
                .iter()
                .all(|it| it.lines.len() == if it.content == Content::Text { 11 } else { 0 })
        );
        files.iter().map(|file| file.content.as_str()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(contents(None).await, "text too_large text unfetched unfetched unfetched");
    assert_eq!(contents(Some("d")).await, "unfetched too_large unfetched text text too_large");

    write(&repo, "a", "x".repeat(3 * MAX_LINE_BYTES) + "\nnext\n");
    let lines = &repo.compare(&base, &new, None).await.unwrap().files[0].lines;
    assert_eq!((lines[1].text.len(), lines[1].end), (MAX_LINE_BYTES, Some(LineEnd::Cut)));
    assert_eq!((&*lines[2].text, lines[2].new), ("next", Some(2)));
}

#[tokio::test]
async fn each_changed_line_is_traced_to_the_commit_that_changed_it() {
    let (_folder, repo) = repository().await;
    repo.git(["config", "blame.ignoreRevsFile", "nowhere"]).await.unwrap();
    let base = commit(&repo, "file", "a\nb\nc\nd\n").await;
    let adds = commit(&repo, "file", "a\nnew\nb\nc\nd\n").await;
    let removes = commit(&repo, "file", "a\nnew\nb\nd\n").await;
    commit(&repo, "other", "").await;
    write(&repo, "file", "a\nnew\nb\nd\nuncommitted\n");
    let new = on_disk(&repo).await;
    let Comparison { files, paths, .. } = repo.compare(&base, &new, None).await.unwrap();
    let mut authors = Vec::new();
    for line in files[0].lines.iter().filter(|line| line.is_change()).map(Some).chain([None]) {
        authors.push(repo.author_of(&base, &new, &paths[0], line).await.unwrap());
    }
    assert_eq!(authors, [Some(adds), Some(removes.clone()), None, Some(removes)]);
}
