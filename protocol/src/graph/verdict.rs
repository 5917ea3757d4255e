//! What a node says of its own run.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Done;

words! {
    #[derive(Default)]
    Judgement {
        Pass = "pass",
        #[default]
        Fail = "fail",
    }
}

words! {
    /// From the lightest to the gravest.
    Severity { Note = "note", Major = "major", Blocker = "blocker" }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Finding {
    pub severity: Severity,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    pub text: String,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:", self.severity)?;
        self.file.iter().try_for_each(|file| write!(f, "{file}:"))?;
        self.line.iter().try_for_each(|line| write!(f, "{line}:"))?;
        write!(f, " {}", self.text)
    }
}

/// `severity[:file[:line]]: text`, as it is displayed.
impl std::str::FromStr for Finding {
    type Err = crate::Error;

    fn from_str(written: &str) -> Result<Self, Self::Err> {
        let (head, text) = written.split_once(": ").ok_or_else(|| {
            crate::Error::bad_request("write a finding as `severity[:file[:line]]: text`")
        })?;
        let (severity, place) = head.split_once(':').map_or((head, None), |it| (it.0, Some(it.1)));
        let numbered = place.and_then(|place| place.rsplit_once(':'));
        let numbered = numbered.and_then(|(file, line)| Some((file, line.parse().ok()?)));
        Ok(Self {
            severity: severity.trim().to_lowercase().parse()?,
            file: numbered.map(|(file, _)| file).or(place).map(String::from),
            line: numbered.map(|(_, line)| line),
            text: text.trim().into(),
        })
    }
}

operation! {
    /// Gives the verdict of the graph node that you are running as. Call it once, last of all.
    "graph_complete_node", Low, [Agent],
    CompleteNode {
        status: Judgement,
        /// What you did or found. After a fail, say what must change.
        #[serde(default)]
        summary: String,
        /// Details for the next node.
        #[schemars(with = "Option<String>")]
        output: Option<Value>,
        /// What a review found.
        #[serde(default)]
        findings: Vec<Finding>,
        /// Your own run by default.
        run_id: Option<String>,
        node_id: Option<String>,
    }
    -> Done, "ok"
}

operation! {
    /// Stops the graph for a person, when your node cannot go on without one.
    "graph_report_blocker", Low, [Agent],
    ReportBlocker {
        /// What is in the way, and what the person must do.
        description: String,
        /// Your own run by default.
        run_id: Option<String>,
        node_id: Option<String>,
    }
    -> Done, "ok"
}
