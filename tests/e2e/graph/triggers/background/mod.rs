//! Background agents. Their one node is called `agent`, so `script-agent` is what each run does.

mod editing;
mod failing;
mod real_agents;
mod schedules;
mod sessions;
mod tui;
mod watching;

use super::*;

const NAME: &str = "chore";
const RARELY: [&str; 2] = ["--schedule", "0 0 29 2 *"];

impl Rig {
    fn for_background(script: &str) -> Self {
        let rig = Self::new();
        rig.world.write(".profile", &format!("export PATH='{}'\n", rig.world.env["PATH"]));
        rig.world.write("script-agent", script);
        rig
    }

    fn with_agent(script: &str, trigger: &[&str]) -> Self {
        let rig = Self::for_background(script);
        rig.add("Do the chore.", &[&["--cli", "script"], trigger].concat()).ok();
        rig
    }

    fn add(&self, prompt: &str, flags: &[&str]) -> Outcome {
        let verb = if flags.contains(&"--path") { "watch" } else { "add" };
        self.agent(verb, &[&["--prompt", prompt], flags].concat())
    }

    fn agent(&self, verb: &str, flags: &[&str]) -> Outcome {
        self.project().canopy(&[&["agent", verb, NAME], flags].concat())
    }

    fn shown(&self) -> Value {
        self.agent("show", &["--json"]).json()
    }

    /// Waits for exactly these results, oldest first, and gives the runs.
    #[track_caller]
    fn await_runs(&self, results: &str) -> Vec<Value> {
        eventually(|| {
            let runs: Vec<Value> =
                serde_json::from_value(self.agent("logs", &["--json"]).json()).unwrap();
            let seen =
                Vec::from_iter(runs.iter().map(|run| run["result"].as_str().unwrap())).join(" ");
            if seen == results { Ok(runs) } else { Err(format!("{results:?} in {runs:#?}")) }
        })
    }

    fn prompt_of_run(&self, number: u32) -> String {
        self.world.read(format!("prompt-agent-{number}"))
    }

    /// Has what is booked fall due while the daemon is down.
    fn let_time_pass(&self) {
        self.while_down(|| {
            assert!(self.database().execute("UPDATE firings SET due = 1", []).unwrap() > 0)
        });
    }

    /// Makes its schedule's next slot a past one, and has the running daemon look.
    fn bring_slot(&self) {
        self.database()
            .execute("UPDATE armed_triggers SET mark = '2001-01-01T00:00:00Z'", [])
            .unwrap();
        self.agent("enable", &[]).ok();
    }

    fn items(&self) -> Vec<Value> {
        serde_json::from_value(self.must("inbox_list", json!({}))["items"].take()).unwrap()
    }
}
