use serde::{Deserialize, Serialize};

use crate::Error;
use crate::advisory::Advisory;
use crate::browser::{Frame, Lane, Step};
use crate::consent::Autonomy;
use crate::daemon::Hello;
use crate::graph::{GraphState, GraphSummary, TranscriptEntry};
use crate::inbox::{AuditEntry, Item};
use crate::layout::Layout;
use crate::metrics::Sample;
use crate::mission::Mission;
use crate::rag::Progress;
use crate::remote::Remote;
use crate::screen::ScreenUpdate;
use crate::session::Session;
use crate::settings::SettingRow;
use crate::shelf::ShelfItem;
use crate::thread::{Thread, ThreadRow};
use crate::vista::{Panel, VistaCall};

/// A frame that the daemon pushes unasked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "t", rename_all = "snake_case")]
pub enum Event {
    Hello(Hello),
    /// A frame with no `req` failed, or events were missed and the client must list again.
    Error(Error),
    /// The daemon is ending on purpose, so there is nothing to reconnect to.
    Stopping,
    /// All that stand now, the most urgent first.
    AdvisoriesChanged {
        items: Vec<Advisory>,
    },
    SettingsChanged {
        items: Vec<SettingRow>,
    },

    /// A file in the `themes` or `keymaps` folder was saved or removed.
    AppearanceChanged,

    SessionAdded {
        item: Session,
    },
    SessionChanged {
        item: Session,
    },
    SessionRemoved {
        id: String,
    },
    /// An unseen agent has blocked or finished. One client gets this, and tells its person.
    Attention {
        item: Session,
    },
    Exited {
        id: String,
        code: i32,
    },
    Resized {
        id: String,
        cols: u16,
        rows: u16,
    },
    /// For a client attached in row mode, which answers with `ack` to get the next.
    Rows {
        id: String,
        update: ScreenUpdate,
    },
    /// For a client attached in escapes: what a fresh emulator of this size needs to show it.
    Snapshot {
        id: String,
        cols: u16,
        rows: u16,
        seq: u64,
        #[serde(with = "crate::frame::base64_bytes")]
        data: Vec<u8>,
    },
    /// What follows the `snapshot` or `out` before it.
    Out {
        id: String,
        seq: u64,
        #[serde(with = "crate::frame::base64_bytes")]
        data: Vec<u8>,
    },
    /// The client that had set the size with `resize` has let go of it, or has gone.
    SizeReleased {
        id: String,
    },
    /// Something that a session's program asked for was refused, and the viewer should know.
    Warning {
        id: String,
        text: String,
    },
    Bell {
        id: String,
    },
    /// The session's program asked to put this on the viewer's clipboard.
    Clipboard {
        id: String,
        text: String,
    },

    /// A thread is new, or differs in more than its `lastSeq`.
    ThreadChanged {
        item: Thread,
    },
    ThreadRemoved {
        id: String,
    },
    /// The next row of the thread `id`.
    ThreadRow {
        id: String,
        row: ThreadRow,
    },

    LayoutChanged {
        layout: Layout,
    },
    PanelChanged {
        item: Panel,
    },
    /// A client that has sent `panels_watch` answers with `vista_ack`.
    VistaCalled(VistaCall),

    GraphChanged {
        item: GraphSummary,
    },
    /// A graph's document was written. Whoever shows it must get it again.
    GraphEdited {
        id: String,
    },
    /// Its project was forgotten by `clean`, or it was a background agent that was removed.
    GraphRemoved {
        id: String,
    },
    /// A background agent's run is over, or its prompt was left for its session.
    AgentRunEnded {
        agent_id: String,
        passed: bool,
    },
    /// Specs or queues were edited.
    BacklogChanged,
    /// The roster or a crew was changed.
    RosterChanged,
    /// A sandbox was committed to, landed, discarded or restored.
    SandboxesChanged,
    /// A comment on a diff was saved, deleted or sent.
    CommentsChanged,
    /// For a client that sent `graph_watch`.
    GraphState {
        id: String,
        state: GraphState,
    },
    /// For a client that sent `run_watch`: what follows the entries that it has.
    RunOutput {
        run_id: String,
        entries: Vec<TranscriptEntry>,
    },

    /// An item is new, or replaces the one of its id.
    InboxItem {
        item: Item,
    },
    /// An item is new. One client gets this, and tells its person.
    InboxAttention {
        item: Item,
    },
    InboxCleared {
        id: String,
    },
    /// At `flow`, an agent's write that is going ahead.
    Announced {
        entry: AuditEntry,
    },
    AutonomyChanged(Autonomy),
    GrantsChanged,

    ShelfAdded {
        item: ShelfItem,
    },
    /// The uploader's alone: the parts up to this one are stored.
    ShelfPutAck {
        file_id: String,
        part: u64,
    },
    ShelfRemoved {
        file_id: String,
        session_id: Option<String>,
    },

    /// The documents' index, its folders or the notes have changed.
    RagChanged,
    /// How far the work on that index has come. With none, it is over.
    RagProgress {
        progress: Option<Progress>,
    },

    /// The browser, a session or a tab is new, gone or different.
    BrowserChanged(Box<Lane>),
    /// A step was added to the recording `id`, of the session so named.
    BrowserStep {
        id: String,
        session: String,
        step: Box<Step>,
    },
    /// For a client that sent `browser_watch`.
    BrowserFrame(Frame),

    /// A mission has come further, or is now unlocked.
    MissionAdvanced {
        item: Mission,
    },

    RemoteChanged(Box<Remote>),
    /// For a client that sent `host.metrics.watch`.
    #[serde(rename = "host.metrics")]
    HostMetrics(Box<Sample>),

    /// From a newer daemon.
    #[serde(other)]
    Unknown,
}
