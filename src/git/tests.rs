use std::fs;

use tempfile::TempDir;

use super::*;

pub async fn repository() -> (TempDir, Repo) {
    let folder = tempfile::tempdir().unwrap();
    let env = BTreeMap::from([
        ("PATH".into(), std::env::var("PATH").unwrap()),
        ("GIT_CONFIG_NOSYSTEM".into(), "1".into()),
        ("GIT_DIR".into(), "/nowhere".into()),
    ]);
    let outside = Repo { root: folder.path().into(), env: unattended(env.clone()) };
    outside.git(["init", "--initial-branch=main", "my project"]).await.unwrap();
    let repo = Repo::discover(&folder.path().join("my project"), &env).await.unwrap();
    repo.git(["config", "user.name", "Test"]).await.unwrap();
    repo.git(["config", "user.email", "test@example.com"]).await.unwrap();
    commit(&repo, ".gitignore", ".env\n").await;
    (folder, repo)
}

pub async fn commit(repo: &Repo, path: &str, content: &str) -> String {
    fs::write(repo.root.join(path), content).unwrap();
    repo.git(["add", "--all"]).await.unwrap();
    repo.git(["commit", "-m", &format!("Write\n\nPath: {path}")]).await.unwrap();
    repo.head().await.unwrap()
}

#[tokio::test]
async fn saved_work_survives_a_reset() {
    let (folder, repo) = repository().await;
    let base = repo.head().await.unwrap();
    let worktree = repo.add_worktree(&folder.path().join("worktree"), &base).await.unwrap();
    worktree.git(["switch", "--create", "agents-own"]).await.unwrap();
    let made = commit(&worktree, "committed", "1").await;
    for path in ["committed", "-né w", ".env"] {
        fs::write(worktree.root.join(path), "2").unwrap();
    }
    assert_eq!(worktree.dirty_paths().await.unwrap(), ["committed", "-né w"]);
    assert_eq!(worktree.find_by_trailer("HEAD", "Path", "committed").await.unwrap().unwrap(), made);

    worktree.stage(&["committed", "-né w"].map(Path::new)).await.unwrap();
    worktree.save_index("refs/canopy/saved", "Save").await.unwrap();
    worktree.reset_tracked(&base).await.unwrap();

    assert_eq!(worktree.changes().await.unwrap(), (base, Vec::new()));
    assert!(worktree.root.join(".env").exists());
    assert_eq!(repo.git(["show", "refs/canopy/saved:-né w"]).await.unwrap(), "2");
    assert_eq!(repo.resolve("refs/canopy/saved^").await.unwrap().unwrap(), made);
    assert_eq!(repo.branch_tip("agents-own").await.unwrap().unwrap(), made);
    let location = locate(&worktree.root).unwrap();
    assert_eq!((location.project, location.branch), (repo.root.clone(), None));
    assert_eq!(locate(&repo.root).unwrap().branch.unwrap(), "main");
}

#[tokio::test]
async fn a_branch_moves_only_from_where_it_was_seen() {
    let (_folder, repo) = repository().await;
    let (first, second) = (repo.head().await.unwrap(), commit(&repo, "a", "1").await);
    repo.move_branch("work", None, &first).await.unwrap();
    assert!(repo.move_branch("work", None, &second).await.is_err());
    assert!(repo.move_branch("work", Some(&second), &second).await.is_err());
    repo.move_branch("work", Some(&first), &second).await.unwrap();
    assert_eq!(repo.branch_tip("work").await.unwrap().unwrap(), second);
    assert_eq!(repo.resolve("--all").await.unwrap(), None);
}

#[tokio::test]
async fn signing_that_fails_is_found_before_any_commit() {
    let (_folder, repo) = repository().await;
    repo.check_can_commit().await.unwrap();
    repo.git(["config", "commit.gpgsign", "true"]).await.unwrap();
    repo.git(["config", "gpg.program", "false"]).await.unwrap();
    assert!(repo.check_can_commit().await.unwrap_err().to_string().contains("cannot sign"));
}

#[tokio::test]
async fn counting_changes_leaves_the_index_alone() {
    use std::os::unix::fs::MetadataExt;
    let (_folder, repo) = repository().await;
    commit(&repo, "edited", "1\n").await;
    fs::write(repo.root.join("edited"), "2\n3\n").unwrap();
    let touched = File::open(repo.root.join(".gitignore")).unwrap();
    touched.set_modified(std::time::UNIX_EPOCH).unwrap();
    let index = || repo.root.join(".git/index").metadata().unwrap().ino();
    let before = index();

    let changes = repo.count_changes("main").await.unwrap();

    assert_eq!((changes.files, changes.added, changes.removed), (1, 2, 1));
    assert_eq!(index(), before);
}

#[test]
fn an_empty_git_folder_is_no_checkout() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join(".git")).unwrap();
    assert_ne!(checkout_holding(folder.path()), Some(folder.path()));
}
