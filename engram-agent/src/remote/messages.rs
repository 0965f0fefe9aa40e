//! The JSON that a runner and a server exchange about an unattended run.
//!
//! A *runner* is the machine that asks for the run and, if the run needs one, starts its agent.

use std::fmt;

use engram_loop::{Beat, Loop};
use serde::{Deserialize, Serialize};

/// A runner's request for a run.
#[derive(Debug, Serialize, Deserialize)]
pub struct RunRequest {
    /// The loop to run.
    #[serde(rename = "loop")]
    pub kind: Loop,
    /// The domain to work on, or none for the one that is due.
    pub domain: Option<String>,
    /// The runner's name, for the record of the run.
    pub runner: String,
    /// The most items to work on.
    pub max_items: usize,
    /// Whether the runner's config lets its agent take part in the learn loop.
    #[serde(default)]
    pub has_agent: bool,
}

/// The server's answer to a runner.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    /// The run goes on, and needs the runner's agent.
    Agent(Assignment),
    /// The run is over, or there was nothing to do.
    Done(Beat),
}

/// Work for the runner's agent.
#[derive(Serialize, Deserialize)]
pub struct Assignment {
    /// The run's id.
    pub id: String,
    /// The prompt to start the agent with.
    pub prompt: String,
    /// A token that opens this run's tools and nothing else.
    pub token: String,
    /// How long the server waits for a renewal before it gives the run up.
    pub lease_seconds: f32,
}

/// Leaves out the prompt and the token, which must not reach a log.
impl fmt::Debug for Assignment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Assignment")
            .field("id", &self.id)
            .finish_non_exhaustive()
    }
}
