//! Building and editing graphs piece by piece.
