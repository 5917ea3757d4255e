// The parts of the host's frames that this page reads. The crate `canopy-protocol` defines them.

/**
 * @typedef {object} Hello
 * @property {string} version
 * @property {string} host_label
 * @property {string[]} features
 * @property {string | null} home
 * @property {Grant} [grant]
 *
 * @typedef {{login: string, all_sessions: boolean, level: "view" | "type", upload: boolean}} Grant
 */

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string} name
 * @property {"agent" | "terminal"} kind
 * @property {string} cli
 * @property {string | null} model
 * @property {string} project
 * @property {string | null} branch
 * @property {string} status
 * @property {number | null} exit_code
 * @property {string | null} detail
 * @property {boolean} unseen
 * @property {number} waiting_prompts
 * @property {{message: string} | null} limit
 * @property {string | null} offer
 *
 * @typedef {{id: string, name: string, cli: string, workdir: string, started_at: string,
 *   has_conversation: boolean}} Resumable
 * @typedef {{cli: string, label: string, models: string[], yolo: boolean}} Harness
 * @typedef {{clis: Harness[], projects: {name: string, path: string}[]}} Catalog
 * @typedef {{path: string, parent: string | null, dirs: {name: string}[], truncated: boolean}} Folders
 */

/**
 * @typedef {number | [number, number, number]} Color
 * @typedef {{fg?: Color, bg?: Color, underline?: Color, attrs?: number}} Style
 * @typedef {{len: number, wide?: boolean, joined?: boolean, style?: Style}} Run
 * @typedef {{text?: string, runs?: Run[]}} Row
 * @typedef {{state: ScreenState, scrolled: number, changed: [number, Row][]}} ScreenUpdate
 * @typedef {{action: string, col: number, row: number}} Mouse
 * @typedef {{text: string} | {key: string} | {paste: string} | {mouse: Mouse}} Input
 *
 * @typedef {object} ScreenState
 * @property {number} cols
 * @property {number} rows
 * @property {number} epoch
 * @property {number} oldest
 * @property {number} top
 * @property {{col: number, row: number, visible: boolean, shape: string}} cursor
 * @property {{alternate_screen: boolean}} modes
 */

/**
 * @typedef {{label: string, text: string, format: "text" | "code" | "diff"}} Detail
 * @typedef {{answer: string, label: string}} Choice
 *
 * @typedef {object} InboxItem
 * @property {string} id
 * @property {string} kind
 * @property {string} title
 * @property {string} asker
 * @property {string} asked_at
 * @property {Detail[]} details
 * @property {Choice[]} choices
 * @property {boolean} takes_text
 * @property {{terminal?: string, graph?: string} | null} view
 * @property {{effectiveRisk: string} | null} consent
 */

/**
 * @typedef {{seconds: number, cost_usd: number | null, cost_is_partial: boolean}} Spend
 * @typedef {{reason: string, until: string}} Waiting
 *
 * @typedef {object} Standing What a graph's summary and its state have in common.
 * @property {string} status
 * @property {boolean} blocked
 * @property {boolean} pause_pending
 * @property {Waiting | null} waiting
 * @property {Spend} spend
 *
 * @typedef {Standing & {id: string, name: string, workdir: string, current_spec: string | null,
 *   current_node: string | null, done: number, skipped: number, total: number, parked: number,
 *   archived: boolean, updated_at: string}} GraphSummary
 * @typedef {Standing & {blocker: string | null, lanes: Lane[], specs: Spec[]}} GraphState
 * @typedef {{id: string, code: string | null, name: string, status: string, attempts: number,
 *   blocker: string | null, parked: boolean}} Spec
 * @typedef {{number: number, stage: string, spec_id: string | null, node: string | null,
 *   nodes: Record<string, string>, runs: NodeRun[]}} Lane
 * @typedef {{node: string, iteration: number, platform: string | null, summary: string | null,
 *   started_at: string, ended_at: string | null}} NodeRun
 * @typedef {{from_node: string, to_node: string, condition: string | {route: string}}} Edge
 * @typedef {{nodes: {name: string, position: number}[], edges: Edge[]}} Topology
 * @typedef {{stored: Topology & {name: string}, spec_nodes?: Record<string, Topology>,
 *   state: GraphState}} Graph
 */

/**
 * @typedef {object} ShelfItem
 * @property {string} file_id
 * @property {string | null} session_id
 * @property {string | null} session_name
 * @property {string} name
 * @property {string} mime
 * @property {number} size
 * @property {string | null} caption
 * @property {"user" | "agent"} from
 * @property {string} created_at
 */

/**
 * @typedef {object} Metrics
 * @property {number | null} cpu_usage
 * @property {number | null} cpu_temperature_c
 * @property {number | null} memory_used_mb
 * @property {number | null} memory_total_mb
 * @property {{name: string, usage: number | null, temperature_c: number | null,
 *   vram_used_mb: number | null, vram_total_mb: number | null} | null} gpu
 * @property {{watts: number | null, limit_watts: number | null, source: string} | null} power
 */

/**
 * By request, the reply.
 * @typedef {{
 *   list: {items: Session[]},
 *   spawn: {id: string},
 *   session_resume: {id: string},
 *   resumable_list: {sessions: Resumable[]},
 *   catalog: Catalog,
 *   dir_list: Folders,
 *   history: {epoch: number, from: number, rows: Row[]},
 *   inbox_list: {items: InboxItem[]},
 *   inbox_answer: {outcome: string, text: string},
 *   graphs: {graphs: GraphSummary[]},
 *   graph_watch: Graph,
 *   shelf_list: {items: ShelfItem[]},
 *   shelf_get: {data: string, last: boolean},
 *   shelf_put_begin: {file_id: string},
 *   "host.metrics": {metrics: Metrics},
 * } & Record<"ping" | "attach" | "keys" | "prompt" | "prompt_cancel" | "kill" | "resize" |
 *   "graph_control" | "graph_add_spec" | "shelf_put_part" | "shelf_put_end" | "shelf_delete" |
 *   "shelf_send", object>} Replies
 */

/**
 * By type, the frames that come unasked.
 * @typedef {{
 *   hello: Hello,
 *   error: {code: string, message: string},
 *   warning: {text: string},
 *   session_added: {item: Session},
 *   session_changed: {item: Session},
 *   session_removed: {id: string},
 *   rows: {id: string, update: ScreenUpdate},
 *   inbox_item: {item: InboxItem},
 *   inbox_cleared: {id: string},
 *   graph_changed: {item: GraphSummary},
 *   graph_removed: {id: string},
 *   graph_edited: {id: string},
 *   graph_state: {id: string, state: GraphState},
 *   shelf_added: {item: ShelfItem},
 *   shelf_removed: {file_id: string},
 *   "host.metrics": {metrics: Metrics},
 * }} Events
 */

export {};
