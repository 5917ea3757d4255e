//! Judging a file, with no daemon and no network. It blocks.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::documents::{Preset, Problem, Validation};
use canopy_protocol::graph::GraphDocument;

use super::file::File;
use super::reading::{self, Bundle};
use super::{binding, library, staffing, templates};
use crate::config::Settings;
use crate::graph::presets;
use crate::graph::shape::{self, Fault};
use crate::graph::template::Template;
use crate::harness::Harnesses;
use crate::home::Home;
use crate::wording::counted;

const MAX_LISTED: usize = 200;
const MAX_IN_A_REFUSAL: usize = 10;
const MAX_PRESETS: usize = 500;

/// A graph file, and all that is wrong with it.
pub struct Judged {
    pub bundle: Bundle,
    /// It cannot be stored.
    pub errors: Vec<Problem>,
    /// It can be stored, but not launched.
    unready: Vec<Problem>,
    warnings: Vec<Problem>,
}

/// Every problem of a graph or node file.
pub fn validate(file: Result<File, Problem>, home: &Home, settings: &Settings) -> Validation {
    let (mut errors, mut warnings, needs_harness) = match file {
        Err(problem) => (vec![problem], Vec::new(), Vec::new()),
        Ok(file) if file.is_node() => match library::read(&file) {
            Ok(node) => {
                let graph = library::as_graph(&node);
                let warnings = unusable(&graph, settings).into_iter().map(|fault| {
                    file.problem(Fault { path: fault.path.replacen("nodes[0].", "", 1), ..fault })
                });
                (Vec::new(), warnings.collect(), needs_harness(&graph))
            }
            Err(errors) => (errors, Vec::new(), Vec::new()),
        },
        Ok(file) => {
            let Judged { bundle, errors, unready, warnings } = Judged::of(&file, home, settings);
            ([errors, unready].concat(), warnings, needs_harness(&bundle.document))
        }
    };
    for problems in [&mut errors, &mut warnings] {
        problems.sort_by_key(|problem| problem.line);
        if problems.len() > MAX_LISTED {
            let message = format!("and {} more", problems.len() - MAX_LISTED);
            problems.truncate(MAX_LISTED);
            problems.push(Problem { path: String::new(), line: None, message });
        }
    }
    Validation { valid: errors.is_empty(), errors, warnings, needs_harness }
}

/// The nodes, members and hooks that name no platform or crew.
pub fn needs_harness(document: &GraphDocument) -> Vec<String> {
    let hooks = document.hooks.iter().flat_map(|(event, hooks)| {
        let unbound = hooks.iter().enumerate().filter(|(_, hook)| binding::is_unbound(hook));
        unbound.map(move |(index, _)| format!("hooks.{event}[{index}]"))
    });
    shape::unbound(document).into_iter().chain(hooks).collect()
}

fn unusable(document: &GraphDocument, settings: &Settings) -> Vec<Fault> {
    match Harnesses::load(&settings.clis) {
        Ok(harnesses) => staffing::unusable(document, &harnesses),
        Err(cause) => vec![Fault::new("", format!("its agents were not checked: {cause:#}"))],
    }
}

/// One sentence for the problems of `source`.
pub fn refusal(source: &str, problems: &[Problem]) -> Error {
    let shown: Vec<_> = problems.iter().take(MAX_IN_A_REFUSAL).map(Problem::to_string).collect();
    Error::bad_request(match problems {
        [only] => format!("{source}: {only}"),
        _ => format!(
            "{source} has {}, which `canopy graph validate` lists: {}",
            counted(problems.len(), "problem"),
            shown.join(" | ")
        ),
    })
}

impl Judged {
    pub fn of(file: &File, home: &Home, settings: &Settings) -> Self {
        if file.is_node() {
            let fault = Fault::new("", "it is a node, not a graph; use `canopy node install`");
            let (bundle, unready, warnings) = Default::default();
            return Self { bundle, errors: vec![file.problem(fault)], unready, warnings };
        }
        let mut reading = reading::read(&file.fields, &|name| library::find(home, name));
        let mut errors: Vec<_> = reading.faults.drain(..).map(|it| file.problem(it)).collect();
        let (mut unready, mut warnings) = (Vec::new(), Vec::new());
        if !reading.gave_up {
            let locate = |faults: Vec<Fault>| {
                faults.into_iter().filter_map(|it| reading.locate(it)).map(|it| file.problem(it))
            };
            let Bundle { document, presets } = &reading.bundle;
            let (faults, not_ready) = shape::faults(document);
            let (missing, local) = unbundled(document, presets, home);
            let unfit = shape::beyond_settings(document, settings);
            errors.extend(locate([faults, unfit, missing, bundled(&reading.bundle)].concat()));
            unready.extend(locate(not_ready));
            warnings.extend(locate(
                [local, unusable(document, settings), templates::traps(document)].concat(),
            ));
        }
        Self { bundle: reading.bundle, errors, unready, warnings }
    }

    /// For a graph that must be fit to launch as it is.
    pub fn strictly(mut self) -> Self {
        self.errors.append(&mut self.unready);
        self
    }

    /// The graph and the warnings about it, if it can be stored.
    pub fn accept(self, source: &str) -> Result<(Bundle, Vec<String>)> {
        if !self.errors.is_empty() {
            bail!(refusal(source, &self.errors));
        }
        let unready = self.unready.iter().map(|it| format!("it cannot run yet: {}", it.message));
        Ok((self.bundle, unready.chain(self.warnings.into_iter().map(|it| it.message)).collect()))
    }
}

/// The faults of a preset, with paths that start inside it.
pub fn of_preset(preset: &Preset, is_node: impl Fn(&str) -> bool) -> Vec<Fault> {
    let name = presets::check_name(&preset.name).err().map(|it| Fault::new("name", it.message));
    let size = presets::check_size(&preset.content).err().map(|it| it.message);
    let markers = shape::unknown_in_prompt(&Template::parse(&preset.content), is_node);
    name.into_iter()
        .chain(size.into_iter().chain(markers).map(|it| Fault::new("content", it)))
        .collect()
}

fn bundled(Bundle { document, presets }: &Bundle) -> Vec<Fault> {
    if presets.len() > MAX_PRESETS {
        return vec![Fault::new("prompt_presets", format!("a graph may bring {MAX_PRESETS}"))];
    }
    let is_node = |name: &str| document.nodes.iter().any(|node| node.name == name);
    let mut names = BTreeSet::new();
    let of_one = |(index, preset): (usize, &Preset)| {
        let mut faults = of_preset(preset, is_node);
        // Names that differ only in case are one file on macOS.
        if !names.insert(preset.name.to_lowercase()) {
            faults.push(Fault::new("name", format!("two presets are named `{}`", preset.name)));
        }
        faults.into_iter().map(move |fault| fault.under(&format!("prompt_presets[{index}]")))
    };
    presets.iter().enumerate().flat_map(of_one).collect()
}

/// The presets that are nowhere, and those that only this machine has.
fn unbundled(document: &GraphDocument, own: &[Preset], home: &Home) -> (Vec<Fault>, Vec<Fault>) {
    let (mut missing, mut local) = (Vec::new(), Vec::new());
    for (index, node) in document.nodes.iter().enumerate() {
        let Some(name) = node.config.get("prompt_preset").and_then(|name| name.as_str()) else {
            continue;
        };
        let is_known = presets::built_in(name).is_some() || own.iter().any(|it| it.name == name);
        let path = format!("nodes[{index}].config.prompt_preset");
        let cause = format!("the preset `{name}` is neither bundled nor built in");
        match presets::find(home, name) {
            _ if is_known || presets::check_name(name).is_err() => {}
            Ok(Some(_)) => local.push(Fault::new(path, cause + ", so only this machine has it")),
            Ok(None) => missing.push(Fault::new(path, cause + "; add it to `prompt_presets`")),
            Err(error) => missing.push(Fault::new(path, format!("{error:#}"))),
        }
    }
    (missing, local)
}
