//! Styles by role. A role that a theme leaves out takes the style of the one that it refines.

use ratatui::style::{Color, Modifier, Style};

use crate::data_file::{self, FileError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Text,
    Muted,
    Border,
    Heading,
    Accent,
    Focus,
    Key,
    Selection,
    Badge,
    Working,
    Attention,
    Done,
    Failed,
    Added,
    Removed,
}

/// Each role with its name in a theme, and the role that it falls back to.
pub const ROLES: [(Role, &str, Option<Role>); 15] = [
    (Role::Text, "text", None),
    (Role::Muted, "muted", Some(Role::Text)),
    (Role::Border, "border", Some(Role::Muted)),
    (Role::Heading, "heading", Some(Role::Muted)),
    (Role::Accent, "accent", Some(Role::Text)),
    (Role::Focus, "focus", Some(Role::Accent)),
    (Role::Key, "key", Some(Role::Accent)),
    (Role::Selection, "selection", Some(Role::Accent)),
    (Role::Badge, "badge", Some(Role::Selection)),
    (Role::Working, "working", Some(Role::Text)),
    (Role::Attention, "attention", Some(Role::Accent)),
    (Role::Done, "done", Some(Role::Text)),
    (Role::Failed, "failed", Some(Role::Attention)),
    (Role::Added, "added", Some(Role::Done)),
    (Role::Removed, "removed", Some(Role::Failed)),
];

/// How much colour the terminal is given.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ColorDepth {
    None,
    Indexed,
    #[default]
    True,
}

#[derive(Debug, Clone, Default)]
pub struct Theme {
    /// The last style of a role counts.
    styles: Vec<(Role, Style)>,
    depth: ColorDepth,
}

impl Theme {
    pub fn new(depth: ColorDepth) -> Self {
        Self { styles: Vec::new(), depth }
    }

    /// This theme with a file's roles laid over it.
    pub fn with(&self, source: &str) -> Result<Self, FileError> {
        let mut theme = self.clone();
        data_file::read(source, |entry| {
            let Some(&(role, ..)) = ROLES.iter().find(|(_, name, _)| *name == entry.name) else {
                let known = ROLES.map(|(_, name, _)| name).join(", ");
                return Err(
                    entry.fault(format!("`{}` is not a role; use one of {known}", entry.name))
                );
            };
            let style = parse_style(entry.text()?).map_err(|cause| entry.fault(cause))?;
            theme.styles.push((role, reduce(role, style, self.depth)));
            Ok(())
        })?;
        Ok(theme)
    }

    pub(crate) fn style(&self, role: Role) -> Style {
        if let Some(&(_, style)) = self.styles.iter().rfind(|(known, _)| *known == role) {
            return style;
        }
        let parent = ROLES.iter().find(|(known, ..)| *known == role).and_then(|entry| entry.2);
        parent.map(|parent| self.style(parent)).unwrap_or_default()
    }

    pub(crate) fn depth(&self) -> ColorDepth {
        self.depth
    }

    /// A program's own colours, as far as they may be shown.
    pub(crate) fn foreign(&self, style: Style) -> Style {
        reduce(Role::Text, style, self.depth)
    }
}

/// Reads words such as `bold #9a7bf0 on black`.
fn parse_style(text: &str) -> Result<Style, String> {
    let color = |word: &str| match word {
        "default" => Ok(Color::Reset),
        _ => word.parse().map_err(|_| {
            format!("`{word}` is not a colour; write a name, a number up to 255 or #rrggbb")
        }),
    };
    let (mut style, mut words) = (Style::new(), text.split_whitespace());
    while let Some(word) = words.next() {
        style = match word {
            "bold" => style.bold(),
            "dim" => style.dim(),
            "italic" => style.italic(),
            "underline" => style.underlined(),
            "reverse" => style.reversed(),
            "on" => style.bg(color(words.next().ok_or("`on` needs a colour after it")?)?),
            _ => style.fg(color(word)?),
        };
    }
    Ok(style)
}

fn reduce(role: Role, style: Style, depth: ColorDepth) -> Style {
    match depth {
        ColorDepth::True => style,
        ColorDepth::Indexed => {
            Style { fg: style.fg.map(nearest_index), bg: style.bg.map(nearest_index), ..style }
        }
        // What colour alone set apart must still stand out.
        ColorDepth::None => {
            Style::new().add_modifier(style.add_modifier).add_modifier(match role {
                Role::Selection | Role::Badge => Modifier::REVERSED,
                Role::Accent | Role::Focus | Role::Key => Modifier::BOLD,
                Role::Muted | Role::Border | Role::Heading => Modifier::DIM,
                _ => Modifier::empty(),
            })
        }
    }
}

/// The nearest colour in xterm's cube or grey ramp.
fn nearest_index(color: Color) -> Color {
    let Color::Rgb(r, g, b) = color else { return color };
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let distance = |&index: &u8| -> u32 {
        let shown = match index {
            232.. => [8 + 10 * (index - 232); 3],
            _ => [36, 6, 1].map(|place| level((index - 16) / place % 6)),
        };
        shown.iter().zip([r, g, b]).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
    };
    (16..=255).min_by_key(distance).map_or(color, Color::Indexed)
}
