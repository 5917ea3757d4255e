//! Room on the disk. A little is held in reserve and given up when the disk fills, so that the
//! writes which pause graphs and clean up still fit.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::{beside, create_private, folder_of};

const RESERVE_BYTES: usize = 512 << 10;
/// More than the reserve, so that giving that up does not pass for room.
const ENOUGH_BYTES: usize = 4 * RESERVE_BYTES;

pub fn is_lacking(failure: &io::Error) -> bool {
    use ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    matches!(failure.kind(), StorageFull | QuotaExceeded | FileTooLarge)
}

pub fn is_left(database: &Path) -> bool {
    has_room(folder_of(database))
}

/// Found by writing, since the figure of free space knows nothing of quotas and limits.
pub fn has_room(folder: &Path) -> bool {
    let written =
        tempfile::tempfile_in(folder).and_then(|mut file| file.write_all(&filling(ENOUGH_BYTES)));
    !written.is_err_and(|failure| is_lacking(&failure))
}

pub fn reserve(database: &Path) {
    let path = beside(database, ".reserve");
    if !path.exists() {
        let _ = create_private(&path).and_then(|mut file| file.write_all(&filling(RESERVE_BYTES)));
    }
}

pub fn give_up_reserve(database: &Path) {
    let _ = fs::remove_file(beside(database, ".reserve"));
}

/// Zeros would take no room on a file system that compresses. Those work in smaller blocks.
fn filling(bytes: usize) -> Vec<u8> {
    let mut state = 1_u64;
    let mut block = Vec::with_capacity(128 << 10);
    while block.len() < block.capacity() {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        block.extend_from_slice(&(state ^ state >> 32).to_le_bytes());
    }
    block.repeat(bytes / block.len())
}
