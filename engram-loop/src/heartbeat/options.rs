//! How to run a loop.

use std::{
    fmt,
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
};

use super::agent::Ending;

const DEFAULT_MAX_ITEMS: usize = 20;

/// How to run a loop.
#[derive(Clone)]
#[non_exhaustive]
pub struct RunOptions {
    /// The `engram` program, which the agent starts as its MCP server.
    pub program: PathBuf,
    /// A label for the history, such as `cron`.
    pub runner: String,
    /// How many items one run takes up.
    pub max_items: usize,
    /// Set this to have the run record itself and end.
    pub stop: Arc<AtomicBool>,
}

/// The agent of a run that a runner on another machine asked for.
pub(crate) trait RemoteAgent {
    /// Whether the runner starts an agent for a learn run.
    fn helps_learning(&self) -> bool;

    /// Hands the runner the work of the run `id`, and waits until that ends or `should_stop`.
    fn work(&self, id: &str, prompt: &str, should_stop: &dyn Fn() -> bool) -> Ending;
}

impl RunOptions {
    /// Returns the options for twenty items, by the runner `manual`.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            runner: "manual".into(),
            max_items: DEFAULT_MAX_ITEMS,
            stop: Arc::default(),
        }
    }
}

impl fmt::Debug for RunOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("RunOptions").finish_non_exhaustive()
    }
}
