//! Makes sure that a form acts only once, however often it is sent.
//!
//! A form is the same as an earlier one if the same person sends the same fields from the same
//! showing of a page. It then gets the earlier one's answer. A form that was refused may try again.

use std::{sync::Arc, time::Duration};

use axum::{
    extract::{Request, State},
    http::{StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};

use crate::{
    app::App,
    fields::{CSRF, Fields, ONCE},
    html::Receipt,
    refusal::Refusal,
    secret,
    turns::run_at_once,
    visitor::Visitor,
};

/// How long a form that has acted is remembered.
const MEMORY: Duration = Duration::from_hours(24);
/// How long a form counts as being at work, if its server dies before it has an outcome.
const WORK_TIMEOUT: Duration = Duration::from_secs(90);
/// How often a repeated form looks whether the first has finished.
const POLL_INTERVAL: Duration = Duration::from_millis(25);

const REPEATED: &str =
    "That form had been sent before, so it did nothing. To do the same again, open it anew.";

/// Guards the pages, behind the guard that has read the visitor and the form.
///
/// The board has a notice for each form: empty while it is at work, and then with the place that it
/// sent its browser to.
pub(crate) async fn act_once(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let (Some(digest), Some(visitor)) = (
        digest_of(&request),
        request.extensions().get::<Visitor>().cloned(),
    ) else {
        return Ok(next.run(request).await);
    };
    let key = format!("form/{digest}");
    // A browser hangs up on the first of two clicks. The task outlives that, and records the outcome.
    let task = tokio::spawn(async move {
        let worker_app = app.clone();
        let claimed_key = key.clone();
        if let Some(location) =
            run_at_once(move || Ok(claim(&worker_app, &visitor, &claimed_key))).await?
        {
            return Ok((StatusCode::SEE_OTHER, [(header::LOCATION, location)]).into_response());
        }
        let response = next.run(request).await;
        let location = response.headers().get(header::LOCATION);
        let location = location.and_then(|location| Some(location.to_str().ok()?.to_owned()));
        run_at_once(move || {
            record(&app, &key, location);
            Ok(response)
        })
        .await
    });
    task.await.map_err(Refusal::internal)?
}

/// Waits until the form `key` is this request's to carry out, or returns where it has led before.
///
/// With the database away the form goes ahead unguarded, so that its page can give the text back
/// with the refusal.
fn claim(app: &App, visitor: &Visitor, key: &str) -> Option<String> {
    while !app.board.put_new(key, &None::<String>, WORK_TIMEOUT).ok()? {
        if let Some(Some(location)) = app.board.get(key).ok()? {
            // After a double click, the first one's receipt is still waiting to be shown.
            app.receipts
                .leave_unless_one_waits(visitor, &Receipt::new(REPEATED));
            return Some(location);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    None
}

fn record(app: &App, key: &str, location: Option<String>) {
    let recorded = match location {
        Some(location) => app.board.put(key, &location, MEMORY),
        None => app.board.remove(key),
    };
    if let Err(error) = recorded {
        tracing::warn!(%error, "the outcome of a form is not on record");
    }
}

/// Returns what a repeated form is known by, or `None` for a request that is no form of a page.
fn digest_of(request: &Request) -> Option<String> {
    let fields = request.extensions().get::<Fields>()?;
    if request.method().is_safe() || fields.sent(ONCE).is_none() {
        return None;
    }
    let account = &request.extensions().get::<Visitor>()?.account;
    let mut pairs = Vec::from_iter(fields.pairs().filter(|(name, _)| *name != CSRF));
    pairs.sort_unstable();
    Some(secret::digest(&format!(
        "{:?}",
        (account, request.uri().path(), pairs)
    )))
}
