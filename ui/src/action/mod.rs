//! Everything that a key can do. Keymaps, hints, help and the manual all read these tables.

#[macro_use]
mod table;

pub mod background;
pub mod backlog;
pub mod browser;
pub mod copy;
pub mod diff;
pub mod graph;
pub mod graph_editor;
pub mod inbox;
pub mod metrics;
pub mod missions;
pub mod panel;
pub mod rag;
pub mod reader;
pub mod remote;
pub mod replay;
pub mod report;
pub mod roster;
pub mod shelf;
pub mod thread;

use crate::keymap::{CONTEXTS, Context};
pub use table::Wording;

impl Action {
    /// Without those that take a number.
    pub fn all() -> impl Iterator<Item = Self> {
        let tables = CONTEXTS.into_iter().flat_map(|(context, ..)| Self::table(context));
        Self::SHARED.iter().copied().chain(tables)
    }

    /// Several tables may use a name, so the section's own comes first.
    pub fn named(name: &str, context: Context) -> Option<Self> {
        let mut known = Self::table(context).into_iter().chain(Self::all());
        let number = |stem| name.strip_prefix(stem)?.parse().ok().filter(|&n| n > 0);
        let numbered = || number("tab-").map(Self::Tab).or(number("choice-").map(Self::Choice));
        known.find(|action| action.wording().name == name).or_else(numbered)
    }
}

actions! {
    tables {
        InCopyMode(copy::CopyAction) for Copy,
        InGraph(graph::GraphAction) for Graph,
        InReader(reader::ReaderAction) for Reader,
        InThread(thread::ThreadAction) for Thread,
        InPanel(panel::PanelAction) for Panel,
        InBacklog(backlog::BacklogAction) for Backlog,
        InBackground(background::BackgroundAction) for Background,
        InRoster(roster::RosterAction) for Roster,
        InMetrics(metrics::MetricsAction) for Metrics,
        InMissions(missions::MissionAction) for Missions,
        InShelf(shelf::ShelfAction) for Shelf,
        InRag(rag::RagAction) for Rag,
        InBrowser(browser::BrowserAction) for Browser,
        InReplay(replay::ReplayAction) for Replay,
        InRemote(remote::RemoteAction) for Remote,
        InInbox(inbox::InboxAction) for Inbox,
        InReport(report::ReportAction) for Report,
        InDiff(diff::DiffAction) for Diff,
        InGraphEditor(graph_editor::GraphEditorAction) for GraphEditor,
    }
    NewAgent "new-agent", "new agent", "Start an agent or a shell, with options";
    NewShell "new-shell", "shell", "Open a shell in a new tab";
    RunBacklog "run-backlog", "run backlog", "Turn a folder of tasks into commits";
    NewGraph "new-graph", "new graph", "Make a graph from a template";
    Demo "demo", "demo", "Watch a run that needs no agent";
    AskCanopy "ask-canopy", "ask Canopy", "Ask about your runs, or have work queued";
    Threads "threads", "threads", "Reopen an earlier thread";
    Compose "compose", "prompt", "Write a prompt for one or several agents";
    CancelPrompts "cancel-prompts", "drop prompts", "Drop the prompts that wait for this agent";
    ContinueAtReset "continue-at-reset", "after limit", "Have this agent go on when its usage limit resets";
    Resume "resume", "resume", "Start this ended agent, or this offered command, again";
    HandBack "hand-back", "hand back", "Let the graph go on with what you took over";
    SplitRight "split-right", "split right", "Open a shell to the right";
    SplitBelow "split-below", "split below", "Open a shell below";
    OpenRight "open-right", "beside", "Put what the sidebar selects to the right of this pane";
    OpenBelow "open-below", "below", "Put what the sidebar selects below this pane";
    FocusLeft "focus-left", "pane left", "Go to the pane on the left";
    FocusRight "focus-right", "pane right", "Go to the pane on the right";
    FocusUp "focus-up", "pane above", "Go to the pane above";
    FocusDown "focus-down", "pane below", "Go to the pane below";
    NextPane "next-pane", "next pane", "Go to the tab's next pane";
    LastPane "last-pane", "last pane", "Go back to the pane that you were in before";
    Zoom "zoom", "zoom", "Let the pane fill its tab, or put it back";
    ResizeLeft "resize-left", "resize left", "Move the pane's border left";
    ResizeRight "resize-right", "resize right", "Move the pane's border right";
    ResizeUp "resize-up", "resize up", "Move the pane's border up";
    ResizeDown "resize-down", "resize down", "Move the pane's border down";
    SwapPrevious "swap-previous", "swap back", "Swap the pane with the one before";
    SwapNext "swap-next", "swap on", "Swap the pane with the one after";
    RenameTab "rename-tab", "rename tab", "Give the tab a name";
    RenameSession "rename-session", "rename session", "Give the session another name";
    CopyMode "copy-mode", "copy mode", "Scroll, search and select with vi's keys";
    Paste "paste", "paste", "Paste what was copied last";
    SearchAll "search-all", "search all", "Search every session's text";
    Close "close", "close", "End the session, or close the view";
    Hide "hide", "hide pane", "Close the pane and leave its session running";
    LastTab "last-tab", "last tab", "Go back to the tab that you were in before";
    NextTab "next-tab", "next tab", "Go to the next tab";
    PreviousTab "previous-tab", "previous tab", "Go to the previous tab";
    NextAttention "next-attention", "needs you", "Go to the next thing that needs you";
    Inbox "inbox", "inbox", "Answer what waits for you";
    Autonomy "autonomy", "autonomy", "Set what agents may do unasked, and revoke grants";
    AuditLog "audit-log", "audit log", "Read what agents did and what you answered";
    NextHost "next-host", "next host", "Show the next host";
    PreviousHost "previous-host", "previous host", "Show the previous host";
    Repaste "repaste", "upload or text", "Paste the last dropped file the other way: as text, or uploaded";
    CancelUpload "cancel-upload", "cancel upload", "Stop uploading the dropped files";
    Advisories "advisories", "advisories", "Read what the daemons want you to know";
    NextGraph "next-graph", "graphs", "Go to the next graph";
    Backlog "backlog", "backlog", "Write, order and queue specs";
    Roster "roster", "roster", "See which agents are out, and edit crews";
    Metrics "metrics", "metrics", "See the host's load, and each session's CPU and memory";
    Background "background", "background", "See the background agents, with their next runs and history";
    Shelf "shelf", "shelf", "See the files that agents sent, and hand them yours";
    Rag "search-documents", "documents", "Search your documents, and read the notes that agents keep";
    Browser "browser", "browser", "Watch, take over and replay the pages that agents drive";
    Remote "remote", "remote", "Pair your phone, and see the devices and guests";
    Missions "missions", "missions", "Learn Canopy by doing, and see how far you have come";
    Review "diff", "diff", "Read and comment on what this session or run has changed";
    Sandboxes "sandboxes", "sandboxes", "Pick a branch or worktree to review, land or restore";
    FocusSidebar "focus-sidebar", "sidebar", "Go to the sidebar, or leave it";
    ToggleSidebar "toggle-sidebar", "sidebar on/off", "Hide or show the sidebar";
    Filter "filter", "filter", "Narrow the sidebar to what you type";
    Detach "detach", "detach", "Leave Canopy, with everything still running";
    Suspend "suspend", "suspend", "Go back to your shell until `fg`";
    Palette "palette", "palette", "Find any action, session, graph or spec";
    Hub "hub", "hub", "Open the settings and the list of keys";
    Help "help", "help", "List the keys";
    Open "open", "open", "Open what is selected";
    Back "back", "back", "Go back";
    Up "up", "up", "Move up";
    Down "down", "down", "Move down";
    PageUp "page-up", "page up", "Scroll back a page";
    PageDown "page-down", "page down", "Scroll forward a page";
}
