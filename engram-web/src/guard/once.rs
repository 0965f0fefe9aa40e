//! Makes sure that a form acts only once, however often it is sent.
//!
//! A form is the same as an earlier one if the same person sends the same fields from the same
//! showing of a page. It then gets the earlier one's answer. A form that was refused may try again.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use axum::{
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};

use crate::{
    app::App,
    fields::{CSRF, Fields, ONCE},
    html::Receipt,
    refusal::Refusal,
    secret,
    sync::lock,
    visitor::Visitor,
};

/// How many of the latest forms are remembered.
const MAX_REMEMBERED_FORMS: usize = 10_000;

const REPEATED: &str =
    "That form had been sent before, so it did nothing. To do the same again, open it anew.";

/// Where a form that has acted sent its browser. It is locked while the form is at work.
type Outcome = Arc<tokio::sync::Mutex<Option<HeaderValue>>>;

/// The forms that have lately been sent, by their digests.
#[derive(Default)]
pub(crate) struct SentForms {
    outcomes: HashMap<String, Outcome>,
    oldest_first: VecDeque<String>,
}

/// Guards the pages, behind the guard that has read the visitor and the form.
pub(crate) async fn act_once(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let Some(digest) = digest_of(&request) else {
        return Ok(next.run(request).await);
    };
    let outcome = lock(&app.sent_forms).outcome_of(digest);
    let visitor = request.extensions().get::<Visitor>();
    let session_id = visitor
        .map(|visitor| visitor.session_id.clone())
        .unwrap_or_default();
    // A browser hangs up on the first of two clicks. The task outlives that, and records the outcome.
    let task = tokio::spawn(async move {
        let mut outcome = outcome.lock().await;
        if let Some(location) = outcome.clone() {
            // After a double click, the first one's receipt is still waiting to be shown.
            lock(&app.receipts)
                .entry(session_id)
                .or_insert_with(|| Receipt::new(REPEATED));

            return (StatusCode::SEE_OTHER, [(header::LOCATION, location)]).into_response();
        }
        let response = next.run(request).await;
        *outcome = response.headers().get(header::LOCATION).cloned();
        response
    });
    task.await.map_err(Refusal::internal)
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

impl SentForms {
    fn outcome_of(&mut self, digest: String) -> Outcome {
        if !self.outcomes.contains_key(&digest) {
            if self.oldest_first.len() >= MAX_REMEMBERED_FORMS
                && let Some(oldest) = self.oldest_first.pop_front()
            {
                self.outcomes.remove(&oldest);
            }
            self.oldest_first.push_back(digest.clone());
        }
        Arc::clone(self.outcomes.entry(digest).or_default())
    }
}
