//! What agents and runners reach with a token.

use std::sync::Arc;

use axum::{
    Extension, Json, Router,
    body::{Body, Bytes},
    extract::{Path, Query, Request, State},
    response::Response,
    routing::{any, post},
};
use engram_agent::{
    Hook,
    plumbing::{answer_hook, mcp_handler},
};
use engram_loop::plumbing::Ending;
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde::Deserialize;

use crate::{error::Refusal, runs, server::App, visitor::Visitor};

type Shared = State<Arc<App>>;

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/mcp", any(mcp))
        .route("/api/hooks/{moment}", post(hook))
        .route("/api/runs", post(start))
        .route("/api/runs/{id}/renew", post(renew))
        .route("/api/runs/{id}/finish", post(finish))
}

/// No session is kept, so each request stands under the rights of its own token.
async fn mcp(
    State(app): Shared,
    Extension(visitor): Extension<Visitor>,
    request: Request,
) -> Response {
    // The guard has checked Host and Origin.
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
struct Caller {
    agent: Option<String>,
}

async fn hook(
    State(app): Shared,
    Extension(visitor): Extension<Visitor>,
    Path(moment): Path<String>,
    Query(caller): Query<Caller>,
    body: Bytes,
) -> Result<String, Refusal> {
    let hook = [Hook::Start, Hook::Prompt, Hook::Stop]
        .into_iter()
        .find(|hook| format!("{hook:?}").eq_ignore_ascii_case(&moment));
    let hook = hook.ok_or_else(|| Refusal::invalid("the hooks are start, prompt and stop"))?;
    let harness = caller
        .agent
        .map(|name| name.parse())
        .transpose()
        .map_err(|why: String| Refusal::invalid(why))?;
    app.work(move || Ok(answer_hook(hook, harness, &visitor.memory, &body).unwrap_or_default()))
        .await
}

/// A run may take minutes, and so takes no turn from the pages.
async fn waiting<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<Json<T>, Refusal> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(Refusal::failed)?
        .map(Json)
}

async fn start(
    State(app): Shared,
    Extension(visitor): Extension<Visitor>,
    Json(wish): Json<engram_agent::plumbing::Wish>,
) -> Result<Json<runs::Step>, Refusal> {
    waiting(move || runs::start(&app, &visitor, wish)).await
}

async fn renew(
    State(app): Shared,
    Extension(visitor): Extension<Visitor>,
    Path(id): Path<String>,
) -> Result<Json<()>, Refusal> {
    app.runs.renew(&visitor, &id).map(Json)
}

async fn finish(
    State(app): Shared,
    Extension(visitor): Extension<Visitor>,
    Path(id): Path<String>,
    Json(ending): Json<Ending>,
) -> Result<Json<runs::Step>, Refusal> {
    waiting(move || app.runs.finish(&visitor, &id, ending)).await
}
