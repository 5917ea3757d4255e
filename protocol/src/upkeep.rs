//! What the daemon looks after by itself: releases, and the registry of harnesses.

use crate::Done;

operation! {
    /// Has the daemon read again what `registry refresh` has taken.
    "upkeep_reload", Low, [Owner],
    ReloadUpkeep {}
    -> Done, "ok"
}
