// The frames of `/ws`, as `protocol/src/browser` declares them.

/**
 * @typedef {{ is_cloud: boolean, mcp_origin: string | null }} Hello
 * @typedef {"agent" | "taken_over" | "stopped"} Control
 * @typedef {{ id: string, name: string, started_at: string }} Session
 * @typedef {{ tab: string, width: number, height: number, jpeg: string }} Frame
 * @typedef {{ x?: number, y?: number, dy?: number, text?: string, key?: string }} Input
 * @typedef {Step & { recording: string, session: string }} Entry
 */

/**
 * @typedef {object} Lane
 * @property {{ transport: string, product: string } | null} browser
 * @property {Session[]} sessions
 * @property {Tab[]} tabs
 */

/**
 * @typedef {object} Tab
 * @property {string} id
 * @property {string} session
 * @property {string} recording
 * @property {string} label
 * @property {string} url
 * @property {string} title
 * @property {Control} control
 * @property {boolean} [asking]
 * @property {string} [dialog]
 */

/**
 * @typedef {object} Step
 * @property {number} n
 * @property {string} at
 * @property {string} tab
 * @property {string} action
 * @property {string} detail
 * @property {string} url
 * @property {string} outcome
 * @property {boolean} failed
 * @property {boolean} frame
 */

/**
 * @typedef {object} Events
 * @property {Hello} hello
 * @property {Lane} browser_changed
 * @property {{ id: string, session: string, step: Step }} browser_step
 * @property {Frame} browser_frame
 * @property {{ is_signed_in: boolean }} lost The page's own, for a connection that has ended.
 */

/**
 * Each operation's fields, and its reply.
 * @typedef {object} Operations
 * @property {[{}, Lane]} browser_status
 * @property {[{ tab: string }, {}]} browser_watch
 * @property {[{ tab: string }, {}]} browser_unwatch
 * @property {[{ tab: string }, {}]} browser_close
 * @property {[{ tab: string, control: Control }, {}]} browser_control
 * @property {[{ tab: string } & Input, {}]} browser_input
 * @property {[{}, { recordings: Session[] }]} browser_recordings
 * @property {[{ id: string, after: number }, { steps: Step[], more: boolean }]} browser_recording
 * @property {[{ id: string, n: number }, { jpeg: string }]} browser_recorded_frame
 */

export {};
