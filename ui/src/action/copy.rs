//! The actions of copy mode.

table! {
    CopyAction:
    Left "left", "left", "Move left";
    Right "right", "right", "Move right";
    NextWord "next-word", "next word", "Go to the next word";
    PreviousWord "previous-word", "word back", "Go back a word";
    WordEnd "word-end", "word end", "Go to the end of the word";
    LineStart "line-start", "line start", "Go to the start of the line";
    FirstText "first-text", "first text", "Go to the line's first text";
    LineEnd "line-end", "line end", "Go to the end of the line";
    Oldest "oldest-line", "oldest", "Go to the oldest line";
    Newest "newest-line", "newest", "Go to the newest line";
    ViewTop "view-top", "top", "Go to the top of the pane";
    ViewMiddle "view-middle", "middle", "Go to the middle of the pane";
    ViewBottom "view-bottom", "bottom", "Go to the bottom of the pane";
    HalfUp "half-page-up", "half up", "Scroll back half a page";
    HalfDown "half-page-down", "half down", "Scroll forward half a page";
    Select "select", "select", "Start or drop a selection";
    SelectLines "select-lines", "lines", "Select whole lines";
    Yank "copy", "copy", "Copy the selection, or the line, and leave";
    Find "find", "find", "Search towards newer text";
    FindBack "find-back", "find back", "Search towards older text";
    NextMatch "next-match", "next", "Repeat the search";
    PreviousMatch "previous-match", "previous", "Repeat the search the other way";
    Cancel "cancel", "cancel", "Drop the selection, or else leave";
    Leave "leave-copy-mode", "leave", "Go back to the live view";
}
