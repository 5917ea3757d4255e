//! A graph's standing orders: its trigger and its hooks.

use canopy_protocol::Error;
use canopy_protocol::graph::GraphDocument;

/// Every fault, each with the path of its key.
pub fn faults(_document: &GraphDocument) -> Vec<(String, Error)> {
    Vec::new()
}
