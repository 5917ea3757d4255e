//! Everything that a key can do. Keymaps, hints, help and the manual all read this table.

use crate::copy_action::CopyAction;

macro_rules! actions {
    ($($variant:ident $name:literal, $hint:literal, $description:literal;)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Action {
            $($variant,)+
            /// Counted from 1.
            Tab(u8),
            InCopyMode(CopyAction),
        }

        impl Action {
            /// Without the tabs.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)+
                    _ if let Some(action) = CopyAction::named(name) => Some(Self::InCopyMode(action)),
                    _ => name.strip_prefix("tab-")?.parse().ok().filter(|&n| n > 0).map(Self::Tab),
                }
            }

            /// Its name in a keymap, a word or two for a hint, and a line for help.
            pub fn wording(self) -> Wording {
                let (name, hint, description) = match self {
                    $(Self::$variant => ($name, $hint, $description),)+
                    Self::InCopyMode(action) => action.wording(),
                    Self::Tab(_) => ("tab-N", "go to tab", "Go to that tab"),
                };
                Wording { name, hint, description }
            }
        }
    };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wording {
    pub name: &'static str,
    pub hint: &'static str,
    pub description: &'static str,
}

actions! {
    NewAgent "new-agent", "new agent", "Start an agent or a shell, with options";
    NewShell "new-shell", "shell", "Open a shell in a new tab";
    RunBacklog "run-backlog", "run backlog", "Turn a folder of tasks into commits";
    Demo "demo", "demo", "Watch a run that needs no agent";
    Compose "compose", "prompt", "Write a prompt for one or several agents";
    CancelPrompts "cancel-prompts", "drop prompts", "Drop the prompts that wait for this agent";
    ContinueAtReset "continue-at-reset", "after limit", "Have this agent go on when its usage limit resets";
    Resume "resume", "resume", "Start this ended agent again on its conversation";
    SplitRight "split-right", "split right", "Open a shell to the right";
    SplitBelow "split-below", "split below", "Open a shell below";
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
    NextGraph "next-graph", "graphs", "Go to the next graph";
    FocusSidebar "focus-sidebar", "sidebar", "Go to the sidebar, or leave it";
    ToggleSidebar "toggle-sidebar", "sidebar on/off", "Hide or show the sidebar";
    Filter "filter", "filter", "Narrow the sidebar to what you type";
    Detach "detach", "detach", "Leave Canopy, with everything still running";
    Suspend "suspend", "suspend", "Go back to your shell until `fg`";
    Palette "palette", "palette", "Find any action, session, graph or spec";
    Hub "hub", "hub", "Open the settings and the list of keys";
    Help "help", "help", "List the keys";
    Open "open", "open", "Open what is selected";
    Back "back", "back", "Go back to the live view";
    Up "up", "up", "Move up";
    Down "down", "down", "Move down";
    PageUp "page-up", "page up", "Scroll back a page";
    PageDown "page-down", "page down", "Scroll forward a page";
    Pause "pause", "pause", "Pause once the running node ends";
    Continue "continue", "continue", "Go on where the graph stopped";
    Land "land", "land", "Merge the run's branch into your checkout";
    EarlierRun "earlier-run", "earlier", "Read the output of the run before";
    LaterRun "later-run", "later", "Read the output of the run after";
    Details "details", "details", "Read the run's notes, blocker and specs";
}
