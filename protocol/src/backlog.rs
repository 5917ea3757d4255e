//! Specs, their notes, and queues.
