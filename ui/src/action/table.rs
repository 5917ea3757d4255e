//! Declares a table of actions, each with its name in a keymap, its hint, and its line for help.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wording {
    pub name: &'static str,
    pub hint: &'static str,
    pub description: &'static str,
}

/// The actions of one view or mode, which mean nothing elsewhere.
macro_rules! table {
    ($table:ident: $($variant:ident $name:literal, $hint:literal, $description:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $table {
            $($variant,)*
        }

        impl $table {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn wording(self) -> $crate::action::Wording {
                match self {
                    $(Self::$variant => $crate::action::Wording {
                        name: $name,
                        hint: $hint,
                        description: $description,
                    },)*
                }
            }
        }
    };
}

/// The actions that any section of a keymap can use, and a variant for each table.
macro_rules! actions {
    (
        tables { $($within:ident($table:ty) for $context:ident,)+ }
        $($variant:ident $name:literal, $hint:literal, $description:literal;)+
    ) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Action {
            $($variant,)+
            /// Counted from 1.
            Tab(u8),
            /// Of the selected item of the inbox, counted from 1.
            Choice(u8),
            $($within($table),)+
        }

        impl Action {
            /// Without the tables, and those that take a number.
            pub const SHARED: &[Self] = &[$(Self::$variant),+];

            /// The table that belongs to a section of the keymap.
            pub fn table(context: Context) -> Vec<Self> {
                match context {
                    $(Context::$context => <$table>::ALL.iter().copied().map(Self::$within).collect(),)+
                    _ => Vec::new(),
                }
            }

            /// Where an action of a table applies.
            pub fn home(self) -> Option<Context> {
                match self {
                    $(Self::$within(_) => Some(Context::$context),)+
                    _ => None,
                }
            }

            pub fn wording(self) -> Wording {
                let (name, hint, description) = match self {
                    $(Self::$variant => ($name, $hint, $description),)+
                    $(Self::$within(action) => return action.wording(),)+
                    Self::Tab(_) => ("tab-N", "go to tab", "Go to that tab"),
                    Self::Choice(_) => ("choice-N", "choose", "Give the answer with that number"),
                };
                Wording { name, hint, description }
            }
        }
    };
}
