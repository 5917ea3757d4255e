//! Every setting, declared once.

use canopy_protocol::settings::ApplyTime;
use serde_json::{Map, Value};

use super::kind::Kind::{self, Address, Listener, OneOf, Switch, Text, Whole};
use super::kind::SkillSource;

const RAW_FILES_OF_GITHUB: &str = "https://raw.githubusercontent.com/{owner}/{repo}/{ref}";

pub struct Declaration {
    pub key: &'static str,
    pub kind: Kind,
    pub apply: ApplyTime,
    pub description: &'static str,
    pub get: fn(&Settings) -> Value,
    /// Takes a value that `kind` accepts.
    pub set: fn(&mut Settings, Value) -> serde_json::Result<()>,
}

macro_rules! settings {
    ($(
        $(#[doc = $doc:literal])+
        $key:literal => $field:ident: $type:ty = $default:expr, $kind:expr, $apply:ident;
    )+) => {
        #[derive(Debug, Clone, PartialEq)]
        pub struct Settings {
            $($(#[doc = $doc])+ pub $field: $type,)+
            /// What `harness` reads: the registry's profiles, then the `[[clis]]` tables.
            pub clis: Vec<Map<String, Value>>,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)+ clis: Vec::new() }
            }
        }

        pub const DECLARATIONS: &[Declaration] = &[$(Declaration {
            key: $key,
            kind: $kind,
            apply: ApplyTime::$apply,
            description: concat!($($doc),+).trim_ascii_start(),
            get: |settings| settings.$field.clone().into(),
            set: |settings, value| serde_json::from_value(value).map(|new| settings.$field = new),
        }),+];
    };
}

settings! {
    /// How many lines of scrollback a session keeps.
    "sessions.scrollback_lines" => scrollback_lines: usize = 10_000, Whole(0, 1_000_000), Now;
    /// How many sessions that agents have started may run at once.
    "sessions.max_started_by_agents" => max_started_by_agents: usize = 8, Whole(0, 200), Now;

    /// How many times a spec may fail before its graph is blocked.
    "spec_attempt_limit" => spec_attempt_limit: u32 = 3, Whole(1, 20), Now;
    /// How many times one spec may visit a node.
    "graphs.max_iterations_per_node" => max_iterations_per_node: u32 = 5, Whole(1, 20), Now;
    /// How many times an agent that crashed is started again.
    "graphs.infra_retry_limit" => infra_retry_limit: u32 = 2, Whole(0, 20), Now;
    /// The wait before the first of those, which then doubles.
    "graphs.infra_backoff_seconds" => infra_backoff_seconds: u32 = 30, Whole(0, 3600), Now;
    /// A resumed conversation that fails within this time is started afresh.
    "graphs.infra_crash_max_seconds" => infra_crash_max_seconds: u32 = 60, Whole(0, 3600), Now;
    /// How much of the end of a run's output is kept for the next node.
    "graphs.check_output_max_kib" => check_output_max_kib: usize = 64, Whole(16, 4096), Now;
    /// How long an agent may stay after its verdict. With 0, until its timeout.
    "graphs.verdict_grace_seconds" => verdict_grace_seconds: u64 = 15, Whole(0, 300), Now;
    /// The timeout of a new ensemble's members.
    "graphs.straggler_timeout_minutes" => straggler_timeout_minutes: u32 = 30, Whole(1, 480), Now;
    /// How many members a parallel ensemble may have.
    "graphs.ensemble_max_members_parallel" => max_members_parallel: usize = 8, Whole(2, 16), Now;
    /// How many members a cascade or a round robin may have.
    "graphs.ensemble_max_members_sequential" => max_members_sequential: usize = 16, Whole(2, 32), Now;
    /// How long a streaming harness may say nothing before it is ended. With 0, until its timeout.
    "graphs.silence_seconds" => silence_seconds: u64 = 900, Whole(0, 86_400), Now;
    /// How long a harness may spend on retrying a failed request before it is ended. With 0, any time.
    "graphs.retry_patience_seconds" => retry_patience_seconds: u64 = 30, Whole(0, 86_400), Now;
    /// How long after a limit's stated reset its agent is tried again.
    "graphs.limit_margin_seconds" => limit_margin_seconds: u32 = 120, Whole(0, 3600), Now;
    /// The first wait after a limit or a network error that gives no time. It then doubles.
    "graphs.limit_backoff_seconds" => limit_backoff_seconds: u32 = 60, Whole(1, 3600), Now;
    /// Where `graph install` and `node install` look for a name that is not built in.
    "graphs.catalogue_url" => catalogue_url: String = String::new(), Text, Now;
    /// Where they look for `owner/repo/slug`.
    "graphs.repository_url" => repository_url: String = RAW_FILES_OF_GITHUB.into(), Text, Now;
    /// The git repositories in which a node's skills are looked for, after your own folders.
    "skills.sources" => skill_sources: Vec<SkillSource> = Vec::new(), Kind::SkillSources, Now;
    /// How many members of parallel ensembles may run at once, over all graphs.
    "ensemble_concurrency_cap" => ensemble_concurrency_cap: usize = 4, Whole(1, 64), Now;
    /// How long a graph's log entries are kept.
    "graph_event_retention_days" => graph_event_retention_days: u32 = 90, Whole(1, 3650), Now;
    /// How long the output of node runs, and the daemon's older logs, are kept.
    "log_retention_days" => log_retention_days: u32 = 30, Whole(1, 3650), Now;
    /// How old a file, a worktree or a saved ref must be for `canopy clean` to remove it.
    "clean.retention_days" => clean_retention_days: u32 = 7, Whole(1, 3650), Now;
    /// How many rows `canopy clean` must delete before it rewrites the database.
    "clean.reclaim_min_deleted_rows" => reclaim_min_deleted_rows: u64 = 50, Whole(0, 100_000), Now;

    /// Whether a background agent's failed run is tried again.
    "scheduler.retry_enabled" => retry_enabled: bool = true, Switch, Now;
    /// How long after the failure.
    "scheduler.retry_delay_minutes" => retry_delay_minutes: i64 = 60, Whole(1, 1440), Now;
    /// How many times for one firing.
    "scheduler.retry_max" => retry_max: u32 = 3, Whole(0, 20), Now;

    /// How much agents may do through Canopy unasked.
    "consent.autonomy" => autonomy: String = "flow".into(), OneOf(&["ask", "flow", "trusted"]), Now;
    /// How long an agent's call waits for your answer before it comes back as pending.
    "consent.hold_seconds" => hold_seconds: u64 = 45, Whole(0, 86_400), Now;

    /// The agent of a new thread, as NAME or NAME/MODEL. If empty, the first that is able.
    "threads.agent" => thread_agent: String = String::new(), Text, Now;

    /// The embedding model of document search: a name on Hugging Face, or a folder. If empty, none.
    "rag.model" => rag_model: String = String::new(), Text, Now;
    /// Whether document search follows changes to its folders.
    "rag.auto_index" => rag_auto_index: bool = true, Switch, Now;
    /// How much processor time the reading of one PDF may take.
    "rag.pdf_seconds" => rag_pdf_seconds: u64 = 30, Whole(1, 600), Now;

    /// The theme: a built-in one, or a file in the `themes` folder.
    "tui.theme" => theme: String = "auto".into(), Text, Now;
    /// The keymap: a built-in one, or a file in the `keymaps` folder.
    "tui.keymap" => keymap: String = "default".into(), Text, Now;
    /// Whether the TUI takes the mouse.
    "tui.mouse" => mouse: bool = true, Switch, Now;
    /// How many lines one notch of the wheel scrolls.
    "tui.scroll_step" => scroll_step: u16 = 3, Whole(1, 100), Now;
    /// How the browser view draws a page.
    "tui.graphics" => graphics: String = "auto".into(), OneOf(&["auto", "kitty", "sixel", "blocks"]), Now;
    /// Whether the tab bar tells of a mission as it is unlocked.
    "tui.mission_toasts" => mission_toasts: bool = true, Switch, Now;
    /// Whether an agent that blocks or finishes out of sight raises a notification.
    "notifications.enabled" => notifications: bool = true, Switch, Now;
    /// Where each inbox item and each run's end is posted while you are away, such as an ntfy topic.
    "notifications.webhook" => notify_webhook: String = String::new(), Address, Now;
    /// A shell command that gets the same messages on its standard input.
    "notifications.command" => notify_command: String = String::new(), Text, Now;
    /// How long after your last key you count as away.
    "notifications.idle_seconds" => notify_idle_seconds: i64 = 120, Whole(0, 86_400), Now;
    /// How long the webhook or the command may take over one message.
    "notifications.timeout_seconds" => notify_timeout_seconds: u64 = 20, Whole(1, 600), Now;

    /// Whether paired browsers can connect.
    "remote.enabled" => remote_enabled: bool = false, Switch, Now;
    /// The relay that browsers come through. If empty, the daemon serves its own network.
    "remote.relay_url" => relay_url: String = String::new(), Address, Now;
    /// The client id of the GitHub OAuth app that the relay's operator made.
    "remote.github_client_id" => github_client_id: String = String::new(), Text, Now;
    /// What browsers call this machine. If empty, its host name.
    "remote.host_label" => host_label: String = String::new(), Text, Now;
    /// The address and port of the page. Data channels use the same address.
    "remote.listen" => remote_listen: String = "0.0.0.0:7756".into(), Listener, Now;
    /// The host name or address in pairing links. If empty, this machine's on its network.
    "remote.address" => remote_address: String = String::new(), Text, Now;
    /// A PEM file with the page's certificate chain. If empty, the daemon makes one.
    "remote.certificate" => remote_certificate: String = String::new(), Text, Now;
    /// A PEM file with that certificate's private key.
    "remote.certificate_key" => remote_certificate_key: String = String::new(), Text, Now;
    /// Whether your devices may answer the inbox, pause and continue graphs, and add specs.
    "remote.allow_control" => allow_control: bool = true, Switch, Now;
    /// The largest file that a browser, or `shelf add` under `--host`, may upload.
    "remote.shelf_max_file_mb" => shelf_max_file_mb: u64 = 20, Whole(1, 1024), Now;

    /// The browser that is launched for agents. If empty, a Chromium or Chrome on PATH.
    "browser.binary" => browser_binary: String = String::new(), Text, Now;
    /// The debugging address of a browser to use instead, such as `http://127.0.0.1:9222`.
    "browser.cdp_url" => browser_cdp_url: String = String::new(), Text, Now;
    /// Whether a launched browser has no window. With no screen, it never has one.
    "browser.headless" => browser_headless: bool = true, Switch, Now;

    /// Where `canopy update` and the daily notice look for releases. Empty means nowhere.
    "update.url" => update_url: String = String::new(), Address, Now;
    /// Where harness profiles are refreshed from each day. Empty means nowhere.
    "registry.url" => registry_url: String = String::new(), Address, Now;
}
