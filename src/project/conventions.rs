//! What a project's own files say about how it is set up and tested.

use anyhow::Result;
use serde_json::Value;

use crate::git::Repo;

/// The ignored files that a worktree gets by default. Production secrets are not among them.
pub const ENV_FILES: [&str; 6] = [
    ".env",
    ".env.local",
    ".env.development",
    ".env.development.local",
    ".env.test",
    ".env.test.local",
];

/// A lockfile, the command that installs from it, and the one that runs the `test` script.
const NODE: [(&str, &str, &str); 7] = [
    ("pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test"),
    (".yarnrc.yml", "yarn install --immutable", "yarn test"),
    ("yarn.lock", "yarn install --frozen-lockfile", "yarn test"),
    ("bun.lock", "bun install --frozen-lockfile", "bun run test"),
    ("bun.lockb", "bun install --frozen-lockfile", "bun run test"),
    ("package-lock.json", "npm ci", "npm test"),
    ("npm-shrinkwrap.json", "npm ci", "npm test"),
];

const OTHER_SETUPS: [(&str, &str); 5] = [
    ("uv.lock", "uv sync --frozen"),
    ("poetry.lock", "poetry install"),
    ("Gemfile.lock", "bundle install"),
    ("composer.lock", "composer install"),
    ("mix.lock", "mix deps.get"),
];

/// A file, what it must mention, and the test command that it implies. The first match wins.
const OTHER_CHECKS: [(&str, &str, &str); 14] = [
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("uv.lock", "pytest", "uv run pytest"),
    ("poetry.lock", "pytest", "poetry run pytest"),
    ("pytest.ini", "", "python3 -m pytest"),
    ("conftest.py", "", "python3 -m pytest"),
    ("pyproject.toml", "pytest", "python3 -m pytest"),
    ("requirements.txt", "pytest", "python3 -m pytest"),
    ("Gemfile", "rspec", "bundle exec rspec"),
    ("mix.exs", "", "mix test"),
    ("gradlew", "", "./gradlew test"),
    ("pom.xml", "", "mvn test"),
    ("Makefile", "\ntest:", "make test"),
    ("justfile", "\ntest:", "just test"),
];

#[derive(Debug, Clone, Copy)]
pub struct Guess {
    pub command: &'static str,
    /// The file that suggests it.
    pub from: &'static str,
}

/// Read from a commit, since a worktree will hold nothing else.
pub struct Conventions {
    pub setups: Vec<Guess>,
    pub check: Option<Guess>,
    pub has_submodules: bool,
}

impl Conventions {
    pub async fn of(repo: &Repo, commit: &str) -> Result<Self> {
        let files = repo.top_level_files(commit).await?;
        let has = |name: &str| files.iter().any(|file| file == name);
        let node = NODE.into_iter().find(|(lockfile, ..)| has(lockfile));
        let mut setups: Vec<_> = (node.map(|(from, command, _)| (from, command)).into_iter())
            .chain(OTHER_SETUPS.into_iter().filter(|(lockfile, _)| has(lockfile)))
            .map(|(from, command)| Guess { command, from })
            .collect();
        let mut check = None;
        let manifest = match has("package.json") {
            true => repo.file_at(commit, "package.json").await?,
            false => String::new(),
        };
        let manifest: Value =
            serde_json::from_str(manifest.trim_start_matches('\u{feff}')).unwrap_or_default();
        let lists = |key| manifest[key].as_object().is_some_and(|names| !names.is_empty());
        if node.is_none() && (lists("dependencies") || lists("devDependencies")) {
            setups.push(Guess { command: "npm install --no-package-lock", from: "package.json" });
        }
        if has_test_script(&manifest) {
            let command = node.map_or("npm test", |(.., test)| test);
            check = Some(Guess { command, from: "package.json" });
        }
        for (from, mention, command) in OTHER_CHECKS.into_iter().filter(|(file, ..)| has(file)) {
            if check.is_none()
                && format!("\n{}", repo.file_at(commit, from).await?).contains(mention)
            {
                check = Some(Guess { command, from });
            }
        }
        Ok(Self { setups, check, has_submodules: has(".gitmodules") })
    }
}

/// `npm init` writes a `test` script that only complains.
fn has_test_script(manifest: &Value) -> bool {
    manifest["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified"))
}
