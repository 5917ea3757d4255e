//! Which tools a caller is shown, and which operation a call of one means.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, Weak};

use anyhow::{Context, Result};
use canopy_protocol::frame::Request;
use canopy_protocol::tools::{
    CallTool, Declared, ListOperations, ListTools, Operations, Tool, ToolCalled, ToolOutcome, Tools,
};
use canopy_protocol::{Declaration, Error, ErrorCode, Risk, Role, browser};
use serde_json::Value;

use super::arguments::{self, did_you_mean};
use super::families::{FAMILIES, FOR_THREADS, Family, REPEATABLE};
use super::schema::{self, Fields, Parameters, one_line};
use crate::dispatch::{BROWSER_TOOLS, Call, Caller, Dispatcher, Routes, Scope};
use crate::process;
use crate::redact::{hide_tokens, hide_tokens_in_json};

const ACTION: &str = "action";
/// What a consolidated tool calls an operation's own `action`.
const MODE: &str = "mode";

#[derive(Default)]
pub struct Toolbox {
    /// It holds this in turn, by the routes of the bridge.
    dispatcher: OnceLock<Weak<Dispatcher>>,
    catalogue: OnceLock<Catalogue>,
}

struct Catalogue {
    /// By their per-action names.
    single: BTreeMap<&'static str, Target>,
    families: BTreeMap<&'static str, Vec<(&'static str, Target)>>,
    for_nodes: Vec<Tool>,
    for_others: Vec<Tool>,
}

#[derive(Clone)]
struct Target {
    declaration: Declaration,
    parameters: Parameters,
    /// Its `action` is spelled `mode`.
    has_mode: bool,
}

impl Toolbox {
    pub fn serve(&self, dispatcher: &Arc<Dispatcher>) {
        self.dispatcher.get_or_init(|| Arc::downgrade(dispatcher));
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::list_for_bridge).tool_name(None);
        routes.add(self, Self::call_for_bridge).tool_name(None);
        routes.add(self, Self::list_operations);
    }

    async fn list_operations(self: Arc<Self>, _: Call, _: ListOperations) -> Result<Operations> {
        let declared = |(Declaration { name, risk, callers, .. }, gated)| Declared {
            name: name.into(),
            risk,
            callers: callers.into(),
            gated,
        };
        Ok(Operations { operations: self.open()?.0.declared().map(declared).collect() })
    }

    async fn list_for_bridge(self: Arc<Self>, call: Call, _: ListTools) -> Result<Tools> {
        Ok(Tools { tools: self.shown_to(&call.caller)? })
    }

    async fn call_for_bridge(self: Arc<Self>, call: Call, tool: CallTool) -> Result<ToolCalled> {
        // Some clients hand their servers only a few variables, and no API key among them.
        let mut env = process::own_environment();
        env.extend(call.environment());
        let call = Call { relayed: Some(env), client: None, ..call };
        Ok(ToolCalled { outcome: self.call(call, tool).await? })
    }

    pub(super) fn shown_to(&self, caller: &Caller) -> Result<Vec<Tool>> {
        let (dispatcher, Catalogue { for_nodes, for_others, .. }) = self.open()?;
        let is_node = matches!(caller.scope, Some(Scope::Run(_) | Scope::TakenOver(_)));
        let is_thread = matches!(caller.scope, Some(Scope::Thread(_)));
        let mut shown = if is_node { for_nodes } else { for_others }.clone();
        if is_node && dispatcher.services.tokens.has_browser(caller) {
            shown.extend(for_others.iter().filter(|it| browser::is_operation(&it.name)).cloned());
        }
        shown.retain(|tool| is_thread || !FOR_THREADS.contains(&tool.name.as_str()));
        shown.retain(|tool| !caller.is_lane_only || BROWSER_TOOLS.contains(&tool.name.as_str()));
        Ok(shown)
    }

    pub(super) async fn call(&self, mut call: Call, tool: CallTool) -> Result<ToolOutcome> {
        // Whoever comes by MCP is an agent, whatever its token.
        call.caller.role = Role::Agent;
        let (dispatcher, catalogue) = self.open()?;
        let CallTool { mut name, mut arguments, again } = tool;
        // The refusals below repeat what they were given, and do not pass the dispatcher.
        hide_tokens(&mut name);
        arguments.values_mut().for_each(hide_tokens_in_json);
        if call.caller.is_lane_only && !BROWSER_TOOLS.contains(&name.as_str()) {
            return Ok(no_such_tool(&name, BROWSER_TOOLS.iter().copied()));
        }
        let (label, target) = match catalogue.find(&name, &mut arguments) {
            Ok(found) => found,
            Err(outcome) => return Ok(outcome),
        };
        let Declaration { name: operation, risk, ignores, .. } = target.declaration;
        let misused = |fault: &str| {
            let signature = target.parameters.signature();
            ToolOutcome::Refused(match signature.is_empty() {
                true => format!("{label}: {fault}. It has no parameters."),
                false => format!("{label}: {fault}. Its parameters (* is required): {signature}."),
            })
        };
        let neighbours = catalogue.families.get(name.as_str()).map_or(&[][..], Vec::as_slice);
        let mut fields = arguments::read(&target.parameters, arguments, |name| {
            neighbours.iter().any(|(_, other)| other.parameters.properties.contains_key(name))
        });
        let given = fields.clone();
        if target.has_mode {
            let mode = fields.remove(MODE);
            fields.extend(mode.map(|mode| (ACTION.into(), mode)));
        }
        if let Err(fault) = arguments::check(&target.parameters, &given, |it| ignores(&fields, it))
        {
            return Ok(misused(&fault));
        }
        let request = Request { name: operation.into(), fields };
        let is_repeatable = risk == Risk::Read || REPEATABLE.contains(&operation);
        if again && !is_repeatable && !dispatcher.is_parked(&call, &request).await {
            return Ok(ToolOutcome::Refused(format!(
                "the daemon restarted during {label}; look whether it took effect before you send it again"
            )));
        }
        Ok(match dispatcher.dispatch(call, request).await {
            Ok(reply) => ToolOutcome::Answered(reply.fields),
            // An agent that is given an error looks for another way.
            Err(Error { code: ErrorCode::Pending, message }) => {
                ToolOutcome::Answered(Fields::from_iter([
                    ("pending".into(), true.into()),
                    ("message".into(), message.into()),
                ]))
            }
            Err(refusal) => match refusal.message.strip_prefix(&format!("{operation}: ")) {
                Some(fault) if target.has_mode => misused(&fault.replace("'action'", "'mode'")),
                Some(fault) => misused(fault),
                None => ToolOutcome::Refused(refusal.message),
            },
        })
    }

    fn open(&self) -> Result<(Arc<Dispatcher>, &Catalogue)> {
        let dispatcher =
            self.dispatcher.get().and_then(Weak::upgrade).context("the daemon is stopping")?;
        let catalogue = self.catalogue.get_or_init(|| Catalogue::of(&dispatcher));
        Ok((dispatcher, catalogue))
    }
}

impl Catalogue {
    fn of(dispatcher: &Dispatcher) -> Self {
        let (mut single, mut families) = (BTreeMap::new(), BTreeMap::new());
        let (mut for_nodes, mut for_others, mut in_no_family) = (vec![], vec![], vec![]);
        let in_families = || FAMILIES.iter().flat_map(|family| family.actions);
        for (name, declaration, is_for_nodes) in dispatcher.tools() {
            let parameters = Parameters::of(&(declaration.schema)());
            let tool = Tool {
                name: name.into(),
                description: one_line(declaration.doc),
                schema: parameters.shown(),
                read_only: declaration.risk == Risk::Read,
            };
            for_nodes.extend(is_for_nodes.then(|| tool.clone()));
            in_no_family.extend(in_families().all(|(_, it)| *it != name).then_some(tool));
            single.insert(name, Target { declaration, parameters, has_mode: false });
        }
        for family in FAMILIES {
            let actions = family.actions.iter().filter_map(|(action, operation)| {
                Some((*action, single.get(operation)?.clone().into_action()))
            });
            let actions: Vec<_> = actions.collect();
            if !actions.is_empty() {
                for_others.push(consolidated(family, &actions));
                families.insert(family.name, actions);
            }
        }
        for_others.extend(in_no_family);
        Self { single, families, for_nodes, for_others }
    }

    /// Gives what to call it in an error, too. A consolidated tool's `action` is taken out.
    fn find(&self, name: &str, arguments: &mut Fields) -> Result<(String, &Target), ToolOutcome> {
        if let Some(target) = self.single.get(name) {
            return Ok((format!("`{name}`"), target));
        }
        let Some(actions) = self.families.get(name) else {
            let known = self.families.keys().chain(self.single.keys());
            return Err(no_such_tool(name, known.copied()));
        };
        let asked = arguments.remove(ACTION).unwrap_or_default();
        let is_asked = |(action, target): &&(&str, Target)| {
            asked == *action || asked == target.declaration.name
        };
        if let Some((action, target)) = actions.iter().find(is_asked) {
            return Ok((format!("`{name}` with action `{action}`"), target));
        }
        let known = actions.iter().map(|(action, _)| *action).collect::<Vec<_>>().join(", ");
        Err(ToolOutcome::Refused(match asked {
            Value::String(asked) => {
                format!("`{name}` has no action `{asked:.60}`; send one of {known}")
            }
            _ => format!("`{name}` needs `action`; send one of {known}"),
        }))
    }
}

impl Target {
    fn into_action(mut self) -> Self {
        self.has_mode = self.parameters.properties.contains_key(ACTION);
        self.parameters.rename(ACTION, MODE);
        self
    }
}

fn no_such_tool<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> ToolOutcome {
    ToolOutcome::NoSuchTool(format!("there is no tool `{name:.60}`{}", did_you_mean(name, known)))
}

fn consolidated(family: &Family, actions: &[(&str, Target)]) -> Tool {
    let mut description = family.about.to_owned();
    for (action, Target { declaration, parameters, has_mode }) in actions {
        let (signature, doc) = (parameters.signature(), one_line(declaration.doc));
        let doc = if *has_mode { doc.replace(ACTION, MODE) } else { doc };
        description += &format!("\n{action}({signature}): {doc}");
    }
    let parameters: Vec<_> = actions.iter().map(|(action, it)| (*action, &it.parameters)).collect();
    Tool {
        name: family.name.into(),
        description,
        schema: schema::merged(&parameters),
        read_only: actions.iter().all(|(_, target)| target.declaration.risk == Risk::Read),
    }
}
