//! A user's git repository, in the folder `project` of a world.

use super::{Outcome, World};

pub struct Project<'a>(pub &'a World);

impl<'a> Project<'a> {
    /// A repository on `main`, with these files in its first commit.
    pub fn new(world: &'a World, files: &[(&str, &str)]) -> Self {
        world.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
        let project = Self(world);
        project.write("README.md", "A project\n");
        project.git(&["init", "--initial-branch=main"]);
        project.commit(files);
        project
    }

    pub fn write(&self, path: &str, content: &str) {
        self.0.write(format!("project/{path}"), content);
    }

    pub fn commit(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, content)| self.write(path, content));
        self.git(&["add", "--all"]);
        self.git(&["commit", "-m", "By the user"]);
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Outcome::of(self.0.program("git").args(args).current_dir(self.0.path("project"))).ok()
    }

    pub fn canopy(&self, args: &[&str]) -> Outcome {
        Outcome::of(self.0.command(args).current_dir(self.0.path("project")))
    }

    /// The subjects of a range's commits, oldest first.
    #[track_caller]
    pub fn subjects(&self, range: &str) -> Vec<String> {
        let log = self.git(&["log", "--reverse", "--format=%s", range, "--"]);
        log.lines().map(str::to_owned).collect()
    }

    /// All that a run must leave as it was: the branch, its commit, the index and the files.
    pub fn checkout(&self) -> [String; 2] {
        [self.git(&["status", "--porcelain=v2", "--branch", "--ignored"]), self.git(&["diff"])]
    }
}
