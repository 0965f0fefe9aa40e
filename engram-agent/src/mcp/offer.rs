//! Which tools a caller gets, and the scope under which they run.

use engram_loop::{Error, Memory, Scope, Verb};
use engram_model::text::excerpt;
use serde_json::{Map, Value};

use super::{
    arguments::MAX_QUOTED_CHARS,
    error::CallError,
    reply,
    tool::{Definition, Effect, Extent},
    tools::TOOLS,
};
use crate::{briefing, host::Host};

/// The tools of one memory, as one caller gets them.
pub(super) struct Offer {
    pub(super) host: Host,
    pub(super) caller: Caller,
    pub(super) read_only: bool,
}

/// Who calls the tools.
pub(super) enum Caller {
    /// The user's own agent. With no actor, it signs with its client's name.
    Client {
        actor: Option<String>,
        session: String,
    },
    /// The agent of an unattended run, to which the host's memory is narrowed.
    Run,
    /// An account of a shared server, with the memory that its rights allow.
    Account(Memory),
}

impl Offer {
    /// Returns the server's instructions for the caller.
    pub(super) fn instructions(&self) -> String {
        let routes = self.memory().map(|memory| memory.routes());
        briefing::instructions(&routes.unwrap_or_default())
    }

    /// Returns the caller's entries in `tools/list`.
    pub(super) fn list(&self) -> Vec<rmcp::model::Tool> {
        let memory = self.memory().ok();
        let extent = if self.read_only {
            Extent::ReadOnly
        } else {
            Extent::Whole
        };
        TOOLS
            .iter()
            .filter(|tool| self.offers(tool, memory.as_ref()))
            .map(|tool| tool.describe(extent))
            .collect()
    }

    /// Calls the tool `name`, and returns its reply as JSON. `client` is the client's own name.
    pub(super) fn call(
        &self,
        name: &str,
        arguments: Map<String, Value>,
        client: &str,
    ) -> Result<String, CallError> {
        let memory = self.memory()?;
        let tool = TOOLS
            .iter()
            .find(|tool| tool.name == name && self.offers(tool, Some(&memory)))
            .ok_or_else(|| CallError::UnknownTool {
                name: excerpt(name, MAX_QUOTED_CHARS),
            })?;

        let mut scope = memory.scope().clone();
        if let Caller::Client { actor, session } = &self.caller {
            scope = Scope::agent(actor.as_deref().unwrap_or(client));
            scope.read = memory.scope().read.clone();
            scope.session = Some(session.clone());
        }
        if self.read_only {
            scope = scope.read_only();
        }
        let reply = tool.call(&memory.scoped(scope), arguments);

        // A change may leave passages without vectors, and a notice may say that some are missing.
        let has_notices = matches!(&reply, Ok(reply) if reply.get("notices").is_some());
        if tool.effect != Effect::Reads || has_notices {
            self.host.wake();
        }
        reply.map(reply::bounded)
    }

    fn memory(&self) -> Result<Memory, Error> {
        match &self.caller {
            Caller::Account(memory) => Ok(memory.clone()),
            Caller::Client { .. } | Caller::Run => self.host.memory(),
        }
    }

    fn offers(&self, tool: &Definition, memory: Option<&Memory>) -> bool {
        if let Effect::Adds(verb) | Effect::Changes(verb) = tool.effect {
            let suits_a_run = !matches!(
                verb,
                Verb::Journal | Verb::Delete | Verb::Relocate | Verb::Split | Verb::Undo
            );
            if self.read_only || (memory.is_some_and(Memory::is_run) && !suits_a_run) {
                return false;
            }
        }
        let Some(feature) = tool.feature else {
            return true;
        };
        let routes = memory.map(Memory::routes).unwrap_or_default();
        routes.iter().any(|route| feature.is_on(route))
    }
}
