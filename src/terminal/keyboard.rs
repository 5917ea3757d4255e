//! Which keyboard protocol a program has asked for.

use alacritty_terminal::vte::ansi::{KeyboardModes, KeyboardModesApplyBehavior};

const DEEPEST_STACK: usize = 16;

#[derive(Debug, Clone, Copy)]
pub struct Protocol {
    pub kitty: KeyboardModes,
    /// xterm's modifyOtherKeys: 0, 1 or 2.
    pub modify_other_keys: u8,
}

#[derive(Default)]
pub struct Keyboard {
    /// Kitty's flags: a stack for the primary screen, and one for the alternate.
    stacks: [Vec<KeyboardModes>; 2],
    pub modify_other_keys: u8,
}

impl Keyboard {
    pub fn protocol(&self, alternate: bool) -> Protocol {
        let kitty = self.stacks[usize::from(alternate)].last().copied().unwrap_or_default();
        Protocol { kitty, modify_other_keys: self.modify_other_keys }
    }

    pub fn push(&mut self, alternate: bool, flags: KeyboardModes) {
        let stack = &mut self.stacks[usize::from(alternate)];
        if stack.len() == DEEPEST_STACK {
            stack.remove(0);
        }
        stack.push(flags);
    }

    pub fn pop(&mut self, alternate: bool, count: u16) {
        let stack = &mut self.stacks[usize::from(alternate)];
        stack.truncate(stack.len().saturating_sub(count.into()));
    }

    pub fn set(&mut self, alternate: bool, flags: KeyboardModes, how: KeyboardModesApplyBehavior) {
        let stack = &mut self.stacks[usize::from(alternate)];
        let current = stack.pop().unwrap_or_default();
        stack.push(match how {
            KeyboardModesApplyBehavior::Replace => flags,
            KeyboardModesApplyBehavior::Union => current | flags,
            KeyboardModesApplyBehavior::Difference => current - flags,
        });
    }

    pub fn stacks(&self) -> [Vec<u8>; 2] {
        self.stacks.each_ref().map(|stack| stack.iter().map(KeyboardModes::bits).collect())
    }

    pub fn set_stacks(&mut self, stacks: &[Vec<u8>; 2]) {
        let flags = |bits: &u8| KeyboardModes::from_bits_truncate(*bits);
        self.stacks =
            stacks.each_ref().map(|it| it.iter().take(DEEPEST_STACK).map(flags).collect());
    }

    /// A program that crashed there must not leave its flags to the next one.
    pub fn leave_alternate(&mut self) {
        self.stacks[1].clear();
    }
}
