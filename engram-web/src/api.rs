//! The handlers for a coding agent's hooks and for a remote runner.

use std::sync::Arc;

use axum::{
    Extension, Json,
    body::Bytes,
    extract::{Path, Query, State},
};
use engram_agent::{
    Harness, Hook,
    plumbing::{RunRequest, Step, answer_hook},
};
use engram_loop::plumbing::Ending;
use serde::Deserialize;

use crate::{
    app::App,
    refusal::Refusal,
    turns::{Lane, run_at_once},
    visitor::Visitor,
};

#[derive(Deserialize)]
pub(crate) struct HookQuery {
    /// The coding agent whose hook calls, which decides the form of the answer.
    agent: Option<String>,
}

/// Answers a coding agent's hook. The body is what the agent gave the hook on its standard input.
pub(crate) async fn hook(
    State(app): State<Arc<App>>,
    Extension(visitor): Extension<Visitor>,
    Path(moment): Path<String>,
    Query(query): Query<HookQuery>,
    body: Bytes,
) -> Result<String, Refusal> {
    let hook = match moment.to_ascii_lowercase().as_str() {
        "start" => Hook::Start,
        "prompt" => Hook::Prompt,
        "stop" => Hook::Stop,
        "tool" => Hook::Tool,
        "compact" => Hook::Compact,
        _ => {
            return Err(Refusal::invalid(
                "the hooks are start, prompt, tool, compact and stop",
            ));
        }
    };
    let harness = match query.agent {
        Some(name) => Some(name.parse::<Harness>().map_err(Refusal::invalid)?),
        None => None,
    };
    let answer = move || Ok(answer_hook(hook, harness, &visitor.memory, &body).unwrap_or_default());
    app.turns.run(Lane::Read, answer).await
}

/// Starts a run. The answer is its outcome, or the work for the runner's agent.
pub(crate) async fn start_run(
    State(app): State<Arc<App>>,
    Extension(visitor): Extension<Visitor>,
    Json(run_request): Json<RunRequest>,
) -> Result<Json<Step>, Refusal> {
    let start = move || {
        let step = app
            .runs
            .start(&app.options, &app.accounts()?, &visitor, &run_request)?;
        if let Some(relay) = &app.relay {
            relay.announce(&app.runs.names())?;
        }
        Ok(step)
    };
    run_at_once(start).await.map(Json)
}

/// Renews the lease of a run whose agent is still working.
pub(crate) async fn renew_run(
    State(app): State<Arc<App>>,
    Extension(visitor): Extension<Visitor>,
    Path(id): Path<String>,
) -> Result<Json<()>, Refusal> {
    // A renewal takes no turn, so that a busy server does not let a lease expire.
    let renew = move || app.runs.renew(&visitor, &id);
    run_at_once(renew).await.map(Json)
}

/// Reports how the runner's agent has ended. The answer is the run's outcome.
pub(crate) async fn finish_run(
    State(app): State<Arc<App>>,
    Extension(visitor): Extension<Visitor>,
    Path(id): Path<String>,
    Json(ending): Json<Ending>,
) -> Result<Json<Step>, Refusal> {
    let finish = move || app.runs.finish(&visitor, &id, ending);
    run_at_once(finish).await.map(Json)
}
