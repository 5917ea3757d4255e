//! Worktrees in which graphs have run.
