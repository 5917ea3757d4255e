//! The consolidated tools. Each action names an operation, whose declaration gives all the rest.

pub struct Family {
    pub name: &'static str,
    pub about: &'static str,
    pub actions: &'static [(&'static str, &'static str)],
}

/// Beside those that only read, the operations for which a second time changes nothing.
pub const REPEATABLE: [&str; 4] =
    ["ask_user", "graph_complete_node", "graph_report_blocker", "spec_note_write"];

/// The operations that only a thread's agent is shown, beside all the others.
pub const FOR_THREADS: [&str; 2] = ["escalate", "graph_report"];

pub const FAMILIES: &[Family] = &[
    Family {
        name: "graph",
        about: "Reads graphs, which take specs through agents and checks. Here and in the other \
                tools, an id may be a name or a unique prefix, and * marks what is required.",
        actions: &[
            ("list", "graph_list"),
            ("get", "graph_get"),
            ("export", "graph_export"),
            ("audit", "graph_audit_node_configs"),
            ("events", "graph_events"),
            ("node_runs", "graph_node_runs_list"),
            ("node_run", "graph_node_run_get"),
            ("validate", "graph_validate"),
        ],
    },
    Family {
        name: "graph_edit",
        about: "Makes and changes graphs, and the specs that are bound to them.",
        actions: &[
            ("create", "graph_create"),
            ("update", "graph_update"),
            ("archive", "graph_archive"),
            ("restore", "graph_restore"),
            ("import", "graph_import"),
            ("install", "graph_install"),
            ("attach_spec", "graph_add_spec"),
            ("update_spec", "graph_update_spec"),
            ("detach_spec", "graph_remove_spec"),
        ],
    },
    Family {
        name: "graph_node",
        about: "Edits a graph's nodes.",
        actions: &[
            ("add", "graph_add_node"),
            ("update", "graph_update_node"),
            ("delete", "graph_delete_node"),
            ("copy", "graph_copy_node"),
        ],
    },
    Family {
        name: "graph_edge",
        about: "Edits a graph's edges.",
        actions: &[
            ("add", "graph_add_edge"),
            ("update", "graph_update_edge"),
            ("delete", "graph_delete_edge"),
        ],
    },
    Family {
        name: "graph_ensemble",
        about: "Edits ensembles: several agents that act as one node.",
        actions: &[
            ("add", "graph_add_ensemble"),
            ("update", "graph_update_ensemble"),
            ("delete", "graph_delete_ensemble"),
            ("copy", "graph_copy_ensemble"),
        ],
    },
    Family {
        name: "graph_control",
        about: "Starts, stops and schedules graphs.",
        actions: &[
            ("run", "graph_run"),
            ("pause", "graph_pause"),
            ("continue", "graph_continue"),
            ("reset", "graph_reset"),
            ("schedule_autorun", "graph_schedule_autorun"),
            ("schedule_continue", "graph_schedule_continue"),
            ("preflight", "graph_preflight"),
        ],
    },
    Family {
        name: "spec",
        about: "Reads specs, the tasks that graphs work on.",
        actions: &[
            ("list", "spec_list"),
            ("get", "spec_get"),
            ("section", "spec_section_get"),
            ("notes", "spec_notes_get"),
        ],
    },
    Family {
        name: "spec_edit",
        about: "Writes specs and their notes.",
        actions: &[
            ("create", "spec_create"),
            ("update", "spec_update"),
            ("delete", "spec_delete"),
            ("set_status", "spec_set_status"),
            ("note_write", "spec_note_write"),
        ],
    },
    Family {
        name: "queue",
        about: "Orders specs in queues, which graphs drain.",
        actions: &[
            ("create", "queue_create"),
            ("list", "queue_list"),
            ("get", "queue_get"),
            ("add_spec", "queue_add_spec"),
            ("set_group", "queue_set_group"),
            ("remove_spec", "queue_remove_spec"),
            ("reorder", "queue_reorder"),
        ],
    },
    Family {
        name: "crew",
        about: "Keeps named lists of agents.",
        actions: &[
            ("list", "crew_list"),
            ("get", "crew_get"),
            ("create", "crew_create"),
            ("update", "crew_update"),
            ("delete", "crew_delete"),
            ("assignments", "graph_crew"),
        ],
    },
    Family {
        name: "agent",
        about: "Reads background agents: stored prompts that run by themselves.",
        actions: &[("list", "agent_list"), ("get", "agent_get"), ("logs", "agent_logs")],
    },
    Family {
        name: "agent_edit",
        about: "Makes and steers background agents.",
        actions: &[
            ("add", "agent_add"),
            ("watch", "agent_watch"),
            ("update", "agent_update"),
            ("remove", "agent_remove"),
            ("enable", "agent_enable"),
            ("disable", "agent_disable"),
            ("run", "agent_run"),
        ],
    },
    Family {
        name: "harness",
        about: "Tells and sets which agent CLIs and models are available.",
        actions: &[
            ("roster_set", "roster_set"),
            ("roster_clear", "roster_clear"),
            ("roster_list", "roster_list"),
            ("roster_check", "roster_check"),
            ("mutex_list", "mutex_list"),
        ],
    },
    Family {
        name: "rag",
        about: "Searches the user's indexed documents and this project's notes.",
        actions: &[
            ("search", "rag_search"),
            ("remember", "rag_remember"),
            ("forget", "rag_forget"),
        ],
    },
    Family {
        name: "node",
        about: "Keeps the library of reusable nodes.",
        actions: &[
            ("list", "node_list"),
            ("get", "node_get"),
            ("install", "node_install"),
            ("remove", "node_remove"),
        ],
    },
    Family {
        name: "sandbox",
        about: "Deals with the worktrees and branches that graph runs leave.",
        actions: &[
            ("list", "sandbox_list"),
            ("get", "sandbox_get"),
            ("land", "sandbox_land"),
            ("discard", "sandbox_discard"),
            ("restore", "sandbox_restore"),
        ],
    },
];
