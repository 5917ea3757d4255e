//! Which agents are available, and who holds each mutex.
