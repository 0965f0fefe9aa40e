//! Which tools a caller gets, and the scope under which they run.
//!
//! No right is decided here. A tool is offered if the memory says that the caller may use it, and
//! the memory checks every call again.

use engram_loop::{Action, Error, Memory, Route, Scope, plumbing::Host};
use engram_model::text::excerpt;
use serde_json::{Map, Value};

use super::{
    arguments::MAX_QUOTED_CHARS,
    error::CallError,
    reply,
    tool::{Definition, Effect, Extent},
    tools::{self, TOOLS},
};
use crate::{briefing, log::tolerate};

/// The actor of a client that has not given its name.
pub(super) const UNNAMED_CLIENT: &str = "mcp/unknown";

/// The tools of one memory, as one caller gets them.
pub(super) struct Offer {
    pub(super) host: Host,
    pub(super) caller: Caller,
    /// Whether the caller has given up its right to write.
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
        let memory = tolerate(
            self.memory(UNNAMED_CLIENT),
            "the instructions name no domain",
        );
        briefing::instructions(&memory.as_ref().map(Memory::routes).unwrap_or_default())
    }

    /// Returns the caller's entries in `tools/list`.
    pub(super) fn list(&self) -> Vec<rmcp::model::Tool> {
        let memory = tolerate(
            self.memory(UNNAMED_CLIENT),
            "only the basic tools are listed",
        );
        let routes = memory.as_ref().map(Memory::routes).unwrap_or_default();
        let mut entries = Vec::new();
        for tool in TOOLS.iter() {
            let extent = match &memory {
                Some(memory) => self.extent(tool, memory, &routes),
                None => self.extent_without_domains(tool),
            };
            if let Some(extent) = extent {
                entries.push(tool.describe(extent));
            }
        }
        entries
    }

    /// Calls the tool `name`, and returns its reply as JSON. `client` is the client's own name.
    pub(super) fn call(
        &self,
        name: &str,
        arguments: Map<String, Value>,
        client: &str,
    ) -> Result<String, CallError> {
        let memory = self.memory(client)?;
        let tool = tools::named(name)
            .filter(|tool| self.is_offered(tool, &memory))
            .ok_or_else(|| CallError::UnknownTool {
                name: excerpt(name, MAX_QUOTED_CHARS),
            })?;
        let reply = tool.call(&memory, arguments);

        // A change may leave passages without vectors, and a notice may say that some are missing.
        let has_notices = matches!(&reply, Ok(reply) if reply.get("notices").is_some());
        if tool.effect != Effect::Reads || has_notices {
            self.host.wake_embedder();
        }
        reply.map(reply::bounded)
    }

    /// Returns the memory as the caller may use it.
    fn memory(&self, client: &str) -> Result<Memory, Error> {
        let memory = match &self.caller {
            Caller::Account(memory) => memory.clone(),
            Caller::Run => self.host.memory()?,
            Caller::Client { actor, session } => {
                let mut scope = Scope::agent(actor.as_deref().unwrap_or(client));
                scope.session = Some(session.clone());
                self.host.memory()?.narrowed(scope)
            }
        };
        if self.read_only {
            return Ok(memory.narrowed(memory.scope().clone().read_only()));
        }
        Ok(memory)
    }

    fn is_offered(&self, tool: &Definition, memory: &Memory) -> bool {
        // Searching and reading are always offered, and need not wait for the manifests.
        if tool.effect == Effect::Reads && tool.feature.is_none() {
            return true;
        }
        self.extent(tool, memory, &memory.routes()).is_some()
    }

    /// Returns how much of `tool` the caller gets in the domains of `routes`, if any.
    fn extent(&self, tool: &Definition, memory: &Memory, routes: &[Route]) -> Option<Extent> {
        if routes.is_empty() {
            return self.extent_without_domains(tool);
        }
        let domains: Vec<_> = routes
            .iter()
            .filter(|route| tool.feature.is_none_or(|feature| feature.is_on(route)))
            .map(|route| &route.name)
            .collect();
        if domains.is_empty() {
            return None;
        }
        tool.effect.extent(|verb| {
            let action = Action::Use(verb);
            domains.iter().any(|domain| memory.may(action, domain))
        })
    }

    /// With no domain open, there is nothing to ask the memory about. The user's own agent still
    /// gets the tools that it will need once there is one, because clients list the tools only when
    /// they start. Until then, a call answers with what is wrong.
    fn extent_without_domains(&self, tool: &Definition) -> Option<Extent> {
        if tool.feature.is_some() {
            return None;
        }
        let will_write = matches!(self.caller, Caller::Client { .. }) && !self.read_only;
        tool.effect.extent(|_| will_write)
    }
}

#[cfg(test)]
mod tests {
    use engram_loop::Verb;
    use serde_json::json;

    use super::*;
    use crate::fixture::{EVERYTHING_ON, Fixture};

    const READING_TOOLS: [&str; 5] = [
        "search_engrams",
        "read_engram",
        "build_context",
        "list_domains",
        "evolve_engrams",
    ];

    fn client(fixture: &Fixture) -> Offer {
        Offer {
            host: Host::new(fixture.options()),
            caller: Caller::Client {
                actor: None,
                session: "session".into(),
            },
            read_only: false,
        }
    }

    /// Returns the offer to an account whose scope is an agent's, less what `restrict` takes away.
    fn account(fixture: &Fixture, restrict: impl FnOnce(&mut Scope)) -> Offer {
        let mut scope = Scope::agent("process:bot");
        restrict(&mut scope);
        Offer {
            caller: Caller::Account(fixture.memory().narrowed(scope)),
            ..client(fixture)
        }
    }

    /// Returns the names of the offered tools, apart from those that every caller gets.
    fn further_tools(offer: &Offer) -> Vec<String> {
        let names = offer.list().into_iter().map(|tool| tool.name.into_owned());
        let (reading, further): (Vec<_>, _) =
            names.partition(|name| READING_TOOLS.contains(&name.as_str()));
        assert_eq!(reading, READING_TOOLS);
        further
    }

    fn write(offer: &Offer) -> Result<String, CallError> {
        let arguments = json!({ "domain": "kb", "title": "Kiln", "content": "- [fact] Hot" });
        let arguments = arguments.as_object().unwrap().clone();
        offer.call("write_engram", arguments, "tester/1")
    }

    #[test]
    fn the_hints_tell_the_worst_that_a_tool_can_do() {
        let tools = client(&Fixture::new(&[EVERYTHING_ON])).list();
        let hints = |name: &str| {
            tools
                .iter()
                .find(|tool| tool.name == name)
                .unwrap()
                .annotations
                .clone()
                .unwrap()
        };

        assert_eq!(hints("reflect").read_only_hint, Some(false));
        assert_eq!(hints("evolve_engrams").destructive_hint, Some(true));
        assert_eq!(hints("journal").destructive_hint, Some(true));
    }

    #[test]
    fn a_switch_in_the_manifest_adds_its_own_tools() {
        let plain = further_tools(&client(&Fixture::new(&[])));
        for (switch, added) in [
            ("journal", "journal"),
            ("reflection", "reflect write_reflection discuss"),
            ("learn", "learn"),
        ] {
            let fixture = Fixture::new(&[("MANIFEST.md", &format!("---\n{switch}: on\n---\n"))]);

            let tools = further_tools(&client(&fixture));

            assert_eq!(tools[plain.len()..].join(" "), added);
        }
    }

    #[test]
    fn a_caller_gets_the_tools_of_its_verbs() {
        let fixture = Fixture::new(&[EVERYTHING_ON]);

        let offer = account(&fixture, |scope| scope.verbs = Some(vec![Verb::Learn]));

        assert_eq!(further_tools(&offer), ["reflect", "learn"]);
    }

    #[test]
    fn an_account_that_writes_nowhere_gets_only_what_reads() {
        let fixture = Fixture::new(&[EVERYTHING_ON]);

        let offer = account(&fixture, |scope| scope.write = Some(Vec::new()));

        assert_eq!(further_tools(&offer), ["reflect"]);
    }

    #[test]
    fn an_account_with_no_domain_gets_only_what_reads() {
        let fixture = Fixture::new(&[EVERYTHING_ON]);

        let offer = account(&fixture, |scope| scope.read = Some(Vec::new()));

        assert_eq!(further_tools(&offer), Vec::<String>::new());
    }

    #[test]
    fn the_users_agent_gets_its_tools_before_there_is_a_domain() {
        let fixture = Fixture::new(&[]);
        let mut options = fixture.options();
        options.roots.clear();

        let offer = Offer {
            host: Host::new(options),
            ..client(&fixture)
        };

        assert_eq!(further_tools(&offer), further_tools(&client(&fixture)));
    }

    #[test]
    fn a_caller_who_cannot_fix_is_not_shown_how() {
        let fixture = Fixture::new(&[]);
        let mut offer = client(&fixture);
        offer.read_only = true;

        let evolve = json!(offer.list().pop().unwrap());

        assert_eq!(evolve["name"], "evolve_engrams");
        assert_eq!(evolve["annotations"]["readOnlyHint"], true);
        assert_eq!(evolve["inputSchema"]["properties"].get("fix"), None);
    }

    #[test]
    fn a_tool_that_is_not_offered_cannot_be_called() {
        let fixture = Fixture::new(&[]);
        let mut offer = client(&fixture);
        offer.read_only = true;

        let error = write(&offer).unwrap_err();

        assert!(matches!(error, CallError::UnknownTool { .. }), "{error}");
    }

    #[test]
    fn the_users_agent_signs_with_its_clients_name() {
        let fixture = Fixture::new(&[]);

        write(&client(&fixture)).unwrap();

        let text = fixture.read("kiln.md");
        assert!(text.contains("by: tester/1"), "{text}");
    }

    #[test]
    fn an_account_signs_with_its_own_name() {
        let fixture = Fixture::new(&[]);

        write(&account(&fixture, |_| ())).unwrap();

        let text = fixture.read("kiln.md");
        assert!(text.contains("process:bot"), "{text}");
    }
}
