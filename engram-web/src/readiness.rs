//! Tells a load balancer whether to send requests to this server.

use std::sync::Arc;

use axum::{extract::State, http::StatusCode};

use crate::{app::App, refusal::Refusal, turns::run_at_once};

/// Answers 200 once the domains are indexed, for as long as the database answers. Anyone may ask,
/// so a refusal gives only the kind of its cause.
pub(crate) async fn check(State(app): State<Arc<App>>) -> Result<&'static str, Refusal> {
    let not_ready = |cause| {
        Refusal::new(
            StatusCode::SERVICE_UNAVAILABLE,
            format!("not ready: {cause}\n"),
        )
    };
    run_at_once(move || {
        if app.is_stopping() {
            return Err(not_ready("the server is stopping"));
        }
        if app
            .data
            .replica()
            .is_some_and(|replica| replica.catch_up().is_err())
        {
            return Err(not_ready("the database can't be reached"));
        }
        app.host.warm_up().map_err(|_| {
            not_ready("the domains can't be opened; run `engram status` on the server")
        })?;
        Ok("ready\n")
    })
    .await
}
