//! The actions of the graph view.

table! {
    GraphAction:
    Run "run", "run", "Start the graph, with its lanes, queue and budgets";
    Pause "pause", "pause", "Pause once the running nodes end; again, interrupt them";
    Continue "continue", "continue", "Go on where the graph stopped";
    Retry "retry", "retry", "Send the spec back to its implementer, with a hint";
    Skip "skip", "skip", "Leave the spec out, and go on";
    RunFromHere "run-from-here", "run from here", "Take the spec up again at the selected node";
    Reset "reset", "reset", "Make the graph a draft again";
    Schedule "schedule", "schedule", "Start or go on at a later time, or cancel that";
    TakeOver "take-over", "take over", "Open the agent's conversation in a pane";
    Diff "diff", "diff", "Read what the spec has changed";
    DiffAll "diff-all", "diff all", "Read what the whole run has changed";
    Land "land", "land", "Merge the run's branch into your checkout";
    Edit "edit", "edit", "Open the graph in the editor";
    Queue "queue", "backlog", "Write and order the graph's specs";
    Report "report", "report", "Read what is committed, what is parked, and what it cost";
    Inspect "inspect", "inspect", "Read the run's output, prompt and verdict in full";
    Details "details", "details", "Read the run's notes, blocker and specs";
    NextLane "next-lane", "lane", "Follow the next lane";
    PreviousLane "previous-lane", "lane before", "Follow the lane before";
    NextSpec "next-spec", "next spec", "Select the next spec";
    PreviousSpec "previous-spec", "pick spec", "Select the spec before";
    FindSpec "find-spec", "find", "Find a spec by its name, code or state";
    NodeLeft "node-left", "pick node", "Select the node to the left";
    NodeRight "node-right", "next node", "Select the node to the right";
    NodeAbove "node-above", "node above", "Select the node above";
    NodeBelow "node-below", "node below", "Select the node below";
    EarlierRun "earlier-run", "earlier", "Show the spec's run before";
    LaterRun "later-run", "later", "Show the spec's run after";
}
