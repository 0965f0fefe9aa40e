//! The handlers that agents and runners reach with a token: MCP, hooks and runs.

use std::sync::Arc;

use axum::{
    Extension, Json,
    body::{Body, Bytes},
    extract::{Path, Query, Request, State},
    response::Response,
};
use engram_agent::{
    Harness, Hook,
    plumbing::{Step, Wish, answer_hook, mcp_handler},
};
use engram_loop::plumbing::Ending;
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde::Deserialize;

use crate::{app::App, refusal::Refusal, runs, visitor::Visitor};

/// Answers one MCP request. No session is kept, so each request has the rights of its own token.
pub(crate) async fn mcp(
    State(app): State<Arc<App>>,
    Extension(visitor): Extension<Visitor>,
    request: Request,
) -> Response {
    // `guard::protect_site` has checked `Host` and `Origin`, and knows the operator's names.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let host = app.host.clone();
    let handler = move || Ok(mcp_handler(host.clone(), visitor.memory.clone()));
    let service =
        StreamableHttpService::new(handler, Arc::new(NeverSessionManager::default()), config);
    let _turn = app.turns.acquire().await;
    service.handle(request).await.map(Body::new)
}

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
        _ => return Err(Refusal::invalid("the hooks are start, prompt and stop")),
    };
    let harness = match query.agent {
        Some(name) => Some(name.parse::<Harness>().map_err(Refusal::invalid)?),
        None => None,
    };
    app.work(move || Ok(answer_hook(hook, harness, &visitor.memory, &body).unwrap_or_default()))
        .await
}

/// Starts a run. The answer is its outcome, or the work for the runner's agent.
pub(crate) async fn start_run(
    State(app): State<Arc<App>>,
    Extension(visitor): Extension<Visitor>,
    Json(wish): Json<Wish>,
) -> Result<Json<Step>, Refusal> {
    let start = move || runs::start(&app.runs, &app.options, &app.accounts()?, &visitor, wish);
    without_turn(start).await.map(Json)
}

/// Renews the lease of a run whose agent is still working.
pub(crate) async fn renew_run(
    State(app): State<Arc<App>>,
    Extension(visitor): Extension<Visitor>,
    Path(id): Path<String>,
) -> Result<Json<()>, Refusal> {
    app.runs.renew(&visitor, &id).map(Json)
}

/// Reports how the runner's agent has ended. The answer is the run's next step.
pub(crate) async fn finish_run(
    State(app): State<Arc<App>>,
    Extension(visitor): Extension<Visitor>,
    Path(id): Path<String>,
    Json(ending): Json<Ending>,
) -> Result<Json<Step>, Refusal> {
    let finish = move || app.runs.finish(&visitor, &id, ending);
    without_turn(finish).await.map(Json)
}

/// Waits for a run. That may take minutes, so it takes no turn from other requests.
async fn without_turn<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(Refusal::internal)?
}
