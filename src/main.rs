mod git;
mod harness;

fn main() {}
