//! Which tools a caller gets, and the scope that they run under.

use engram_loop::{Error, JournalMode, Memory, Scope};
use engram_model::text::excerpt;
use rmcp::model::CallToolRequestParams;

use super::{
    arguments::Arguments,
    reply,
    tools::{Effect, TOOLS, Tool},
};
use crate::host::Host;

pub(super) struct Offer {
    pub(super) host: Host,
    pub(super) caller: Caller,
    pub(super) read_only: bool,
}

pub(super) enum Caller {
    /// The user's own agent. With no actor, it signs with its client's name.
    Client {
        actor: Option<String>,
        session: String,
    },
    /// The agent of an unattended run, to which the host's memory is narrowed.
    Run,
    /// An account of a shared instance.
    Account(Memory),
}

impl Offer {
    pub(super) fn memory(&self) -> Result<Memory, Error> {
        if let Caller::Account(memory) = &self.caller {
            Ok(memory.clone())
        } else {
            self.host.memory()
        }
    }

    pub(super) fn tools(
        &self,
        memory: Option<&Memory>,
    ) -> impl Iterator<Item = &'static Tool> + use<> {
        let routes = memory.map(Memory::routes).unwrap_or_default();
        let (writes, is_run) = (!self.read_only, memory.is_some_and(Memory::is_run));
        let is_on = move |name| match name {
            "journal" => !is_run && routes.iter().any(|route| route.journal != JournalMode::Off),
            "reflect" | "write_reflection" | "discuss" => {
                routes.iter().any(|route| route.reflection)
            }
            "learn" => routes.iter().any(|route| route.learn),
            "delete_engram" | "move_engram" | "split_engram" | "undo_change" => !is_run,
            _ => true,
        };
        TOOLS.iter().filter(move |tool| {
            (writes || matches!(tool.effect, Effect::Reads | Effect::MayFix)) && is_on(tool.name)
        })
    }

    pub(super) fn call(
        &self,
        request: CallToolRequestParams,
        client: String,
    ) -> Result<String, String> {
        let memory = self.memory().map_err(|error| error.to_string())?;
        let Some(tool) = self
            .tools(Some(&memory))
            .find(|tool| tool.name == request.name)
        else {
            return Err(format!(
                "there is no tool `{}` here; tools/list shows those that there are",
                excerpt(&request.name, 60)
            ));
        };
        let (arguments, mut scope) = (
            Arguments::read(tool, request.arguments.unwrap_or_default())?,
            memory.scope().clone(),
        );
        if let Caller::Client { actor, session } = &self.caller {
            scope = Scope::agent(actor.clone().unwrap_or(client));
            (scope.read, scope.session) = (memory.scope().read.clone(), Some(session.clone()));
        }
        scope.session = arguments.owned("session").or(scope.session);
        let reply = (tool.call)(
            &memory.scoped(if self.read_only {
                scope.read_only()
            } else {
                scope
            }),
            &arguments,
        );
        // A notice says that vectors are missing, and a change may have made some so.
        if tool.effect != Effect::Reads
            || reply
                .as_ref()
                .is_ok_and(|reply| reply.get("notices").is_some())
        {
            self.host.wake();
        }
        reply.map(reply::bounded).map_err(|error| error.to_string())
    }
}
