//! The list of tools. To add one, give it a file that implements `Tool`, and a line here.

mod build_context;
mod common;
mod delete_engram;
mod discuss;
mod edit_engram;
mod evolve_engrams;
mod journal;
mod learn;
mod list_domains;
mod move_engram;
mod read_engram;
mod reflect;
mod search_engrams;
mod split_engram;
mod supersede_engram;
#[cfg(test)]
mod tests;
mod undo_change;
mod write_engram;
mod write_reflection;

use std::sync::LazyLock;

use super::tool::Definition;

/// Every tool, in the order in which a client lists them.
pub(super) static TOOLS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    vec![
        Definition::of::<search_engrams::SearchEngrams>(),
        Definition::of::<read_engram::ReadEngram>(),
        Definition::of::<build_context::BuildContext>(),
        Definition::of::<list_domains::ListDomains>(),
        Definition::of::<write_engram::WriteEngram>(),
        Definition::of::<edit_engram::EditEngram>(),
        Definition::of::<supersede_engram::SupersedeEngram>(),
        Definition::of::<split_engram::SplitEngram>(),
        Definition::of::<move_engram::MoveEngram>(),
        Definition::of::<delete_engram::DeleteEngram>(),
        Definition::of::<evolve_engrams::EvolveEngrams>(),
        Definition::of::<undo_change::UndoChange>(),
        Definition::of::<journal::Journal>(),
        Definition::of::<reflect::Reflect>(),
        Definition::of::<write_reflection::WriteReflection>(),
        Definition::of::<discuss::Discuss>(),
        Definition::of::<learn::Learn>(),
    ]
});

/// Returns the tool that is called `name`, whether or not it is offered to anyone.
pub(super) fn named(name: &str) -> Option<&'static Definition> {
    TOOLS.iter().find(|tool| tool.name == name)
}
