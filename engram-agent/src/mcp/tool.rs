//! What a tool is: a struct of arguments that can be called on a memory.

use engram_loop::{Error, JournalMode, Memory, Route, Verb};
use rmcp::model::ToolAnnotations;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{
    arguments,
    error::CallError,
    schema::{self, Parameter},
};

/// Our hooks send an agent to these tools, so Claude Code is to load them at the start. It loads the
/// others when the agent looks for them.
const ALWAYS_LOADED: [&str; 4] = ["search_engrams", "read_engram", "write_engram", "journal"];

/// An MCP tool, implemented by the struct of its arguments.
///
/// The struct's fields are the tool's parameters, and their doc comments are the descriptions that
/// an agent reads. They are terse because they take up the agent's context in every session.
pub(super) trait Tool: DeserializeOwned + JsonSchema {
    /// The name by which an agent calls the tool.
    const NAME: &str;
    /// What an agent is told about the tool.
    const DESCRIPTION: &str;
    /// What a call does to the memory.
    const EFFECT: Effect;
    /// The feature that some domain must have switched on, if the tool belongs to one.
    const FEATURE: Option<Feature> = None;

    /// Builds the request, calls the memory, and returns the reply for the agent.
    fn call(self, memory: &Memory) -> Result<Value, Error>;
}

/// What a tool does to the memory, and with which verb.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    /// It only reads.
    Reads,
    /// It reads, unless it is asked to apply the mechanical findings.
    MayFix,
    /// It reads, unless an unattended run leaves a note for later runs.
    MayNote,
    /// It adds, and leaves what is there as it is.
    Adds(Verb),
    /// It can change or remove what is there.
    Changes(Verb),
}

impl Effect {
    /// Returns how much of a tool with this effect a caller gets, given the verbs that it may use.
    pub(super) fn extent(self, may_use: impl Fn(Verb) -> bool) -> Option<Extent> {
        match self {
            Self::Reads => Some(Extent::ReadOnly),
            Self::MayFix if may_use(Verb::Fix) => Some(Extent::Whole),
            Self::MayNote if may_use(Verb::Reflect) => Some(Extent::Whole),
            Self::MayFix | Self::MayNote => Some(Extent::ReadOnly),
            Self::Adds(verb) | Self::Changes(verb) => may_use(verb).then_some(Extent::Whole),
        }
    }
}

/// A part of engram that a domain's manifest switches on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Feature {
    Journal,
    Reflection,
    Learning,
}

impl Feature {
    pub(super) fn is_on(self, route: &Route) -> bool {
        match self {
            Self::Journal => route.journal != JournalMode::Off,
            Self::Reflection => route.reflection,
            Self::Learning => route.learn,
        }
    }
}

/// How much of a tool a caller gets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    /// All of it.
    Whole,
    /// The part that reads.
    ReadOnly,
}

/// A [`Tool`] without its type, so that all tools fit in one list.
pub(super) struct Definition {
    pub(super) name: &'static str,
    pub(super) effect: Effect,
    pub(super) feature: Option<Feature>,
    description: &'static str,
    parameters: Vec<Parameter>,
    deserialize_and_call: fn(Value, &Memory) -> Result<Value, CallError>,
}

impl Definition {
    pub(super) fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            effect: T::EFFECT,
            feature: T::FEATURE,
            description: T::DESCRIPTION,
            parameters: schema::parameters_of::<T>(),
            deserialize_and_call: |arguments, memory| {
                let tool: T = serde_json::from_value(arguments).map_err(CallError::Unreadable)?;
                Ok(tool.call(memory)?)
            },
        }
    }

    /// Calls the tool with the arguments that a client has `given`.
    pub(super) fn call(
        &self,
        memory: &Memory,
        given: Map<String, Value>,
    ) -> Result<Value, CallError> {
        let arguments = arguments::normalize(self.name, &self.parameters, given)?;
        (self.deserialize_and_call)(arguments.into(), memory)
    }

    /// Returns the tool's entry in `tools/list`.
    pub(super) fn describe(&self, extent: Extent) -> rmcp::model::Tool {
        let shown = self
            .parameters
            .iter()
            .filter(|parameter| extent == Extent::Whole || !parameter.writes);
        let effect = match extent {
            Extent::Whole => self.effect,
            Extent::ReadOnly => Effect::Reads,
        };
        // Clients approve calls by these hints, so they tell the worst that a call can do.
        let annotations = ToolAnnotations::new()
            .read_only(effect == Effect::Reads)
            .destructive(matches!(effect, Effect::Changes(_) | Effect::MayFix))
            .idempotent(matches!(effect, Effect::Reads | Effect::MayFix))
            .open_world(false);
        let mut tool =
            rmcp::model::Tool::new(self.name, self.description, schema::input_schema(shown))
                .with_annotations(annotations);
        if ALWAYS_LOADED.contains(&self.name) {
            tool.meta = Some(Map::from_iter([("anthropic/alwaysLoad".into(), true.into())]).into());
        }
        tool
    }
}
