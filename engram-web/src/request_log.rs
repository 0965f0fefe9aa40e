//! Logs one line for each request, and counts it for the metrics.
//!
//! A line holds nothing that the client wrote. A path can hold a title, and a query string a
//! search or the sign-in code, so the line gives the route's pattern in their place.

use std::{
    sync::{Arc, OnceLock},
    time::Instant,
};

use axum::{
    extract::{MatchedPath, Request, State},
    http::{Method, request::Parts},
    middleware::Next,
    response::Response,
};

use crate::app::App;

/// Stands for a method, route or account that is not known.
const UNKNOWN: &str = "-";
/// The status of a request whose client left before the answer, as nginx logs it.
const CLIENT_CLOSED_REQUEST: u16 = 499;
/// A client can send any word as its method, so only these are logged.
const KNOWN_METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

/// Logs every request, also one that a guard refuses or that matches no route.
pub(crate) async fn log_request(
    State(app): State<Arc<App>>,
    mut request: Request,
    next: Next,
) -> Response {
    let mut entry = Entry {
        app,
        method: known_method(request.method()),
        route: request.extensions().get::<MatchedPath>().cloned(),
        account: AccountSlot::default(),
        status: CLIENT_CLOSED_REQUEST,
        started: Instant::now(),
    };
    request.extensions_mut().insert(entry.account.clone());
    let response = next.run(request).await;
    entry.status = response.status().as_u16();
    response
}

/// Puts an account's name into the request's line. Call it only once the credential has been
/// checked, since people do type their password into the field for the name.
pub(crate) fn name_account(head: &Parts, account: &str) {
    if let Some(slot) = head.extensions.get::<AccountSlot>() {
        slot.name.get_or_init(|| account.to_owned());
    }
}

/// Travels with a request, so that a guard further in can say whose it is.
#[derive(Clone, Default)]
struct AccountSlot {
    name: Arc<OnceLock<String>>,
}

/// One line of the log. It is written when it is dropped, so that a request whose client has
/// left is logged too.
struct Entry {
    app: Arc<App>,
    method: &'static str,
    route: Option<MatchedPath>,
    account: AccountSlot,
    status: u16,
    started: Instant,
}

impl Drop for Entry {
    fn drop(&mut self) {
        let route = self.route.as_ref().map_or(UNKNOWN, MatchedPath::as_str);
        let account = self.account.name.get().map_or(UNKNOWN, String::as_str);
        self.app
            .metrics
            .count_request(route, self.status, self.started.elapsed());
        tracing::info!(
            method = %self.method,
            %route,
            status = self.status,
            ms = self.started.elapsed().as_millis(),
            %account,
            "request"
        );
    }
}

fn known_method(method: &Method) -> &'static str {
    let known = KNOWN_METHODS
        .into_iter()
        .find(|name| *name == method.as_str());
    known.unwrap_or(UNKNOWN)
}
