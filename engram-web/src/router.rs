//! Lists every route, with its handler and the guards in front of it.
//!
//! This is the only module that imports handlers.

use std::sync::Arc;

use axum::{
    Router,
    extract::DefaultBodyLimit,
    middleware::from_fn_with_state,
    routing::{any, get, post},
};

use crate::{
    api,
    app::App,
    guard, mcp, metrics, oauth,
    pages::{
        accounts, change, consent, domain, engram, files, github_sign_in, history, inbox, learning,
        maintenance, not_found, page_list, people, reflection, search, sign_in,
    },
    readiness,
    request_log::log_request,
};

/// Returns the whole site. A request passes the layers from the last one added to the first.
pub(crate) fn router(app: &Arc<App>) -> Router {
    let require_session = from_fn_with_state(app.clone(), guard::require_session);
    let act_once = from_fn_with_state(app.clone(), guard::act_once);
    let require_token = from_fn_with_state(app.clone(), guard::require_token);
    let buffer_body = from_fn_with_state(app.clone(), guard::buffer_body);
    Router::new()
        .merge(
            page_routes()
                .route_layer(act_once)
                .route_layer(require_session),
        )
        .merge(api_routes().route_layer(require_token))
        .merge(open_routes().route_layer(buffer_body))
        .fallback(not_found::show)
        .layer(DefaultBodyLimit::max(guard::MAX_BODY_BYTES))
        .layer(from_fn_with_state(app.clone(), guard::protect_site))
        .layer(from_fn_with_state(app.clone(), log_request))
        .with_state(app.clone())
}

/// Returns the routes for people who have signed in.
fn page_routes() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(search::show))
        .route("/engrams/{domain}/{*permalink}", get(engram::show))
        .route(
            "/change/{domain}/{*permalink}",
            get(change::change).post(change::change),
        )
        .route(
            "/drift/{domain}/{*permalink}",
            get(maintenance::drift::show),
        )
        .route("/files/{domain}", get(files::show))
        .route("/domains", get(domain::list))
        .route("/domains/{domain}", get(domain::home))
        .route("/domains/{domain}/browse", get(domain::browse::show))
        .route("/domains/{domain}/titles", get(domain::browse::titles))
        .route("/domains/{domain}/tags", post(domain::browse::merge_tags))
        .route(
            "/domains/{domain}/new",
            get(change::write).post(change::write),
        )
        .route("/domains/{domain}/history", get(history::show))
        .route("/undo", post(history::undo))
        .route("/inbox", get(inbox::show))
        .route(
            "/maintenance",
            get(maintenance::show).post(maintenance::fix),
        )
        .route("/maintenance/dismiss", post(maintenance::dismiss))
        .route("/pages", get(page_list::show))
        .route(
            "/pages/{domain}/{*page}",
            get(reflection::show).post(reflection::change),
        )
        .route(
            "/arrange/{domain}",
            get(reflection::arrange::show).post(reflection::arrange::act),
        )
        .route("/learning", get(learning::show).post(learning::act))
        .route("/people", get(people::show).post(people::change))
        .route(
            "/account",
            get(accounts::own::show).post(accounts::own::act),
        )
        .route(
            "/accounts",
            get(accounts::all::show).post(accounts::all::act),
        )
        .route("/oauth/authorize", get(consent::show).post(consent::decide))
        .route("/sign-out", post(sign_in::sign_out))
}

/// Returns the routes for agents and runners that have a token.
fn api_routes() -> Router<Arc<App>> {
    Router::new()
        .route("/mcp", any(mcp::answer))
        .route("/api/hooks/{moment}", post(api::hook))
        .route("/api/runs", post(api::start_run))
        .route("/api/runs/{id}/renew", post(api::renew_run))
        .route("/api/runs/{id}/finish", post(api::finish_run))
}

/// Returns the routes that take no credential, or that check their own.
fn open_routes() -> Router<Arc<App>> {
    Router::new()
        .route(
            "/sign-in",
            get(sign_in::with_code).post(sign_in::with_password),
        )
        .route(
            "/invitation",
            get(accounts::invitation::show).post(accounts::invitation::accept),
        )
        .route("/sign-in/github", get(github_sign_in::start))
        .route("/sign-in/github/callback", get(github_sign_in::finish))
        .route(
            "/.well-known/oauth-protected-resource",
            get(oauth::metadata::of_resource),
        )
        .route(
            "/.well-known/oauth-protected-resource/mcp",
            get(oauth::metadata::of_resource),
        )
        .route(
            "/.well-known/oauth-authorization-server",
            get(oauth::metadata::of_issuer),
        )
        .route("/oauth/register", post(oauth::client::register))
        .route("/oauth/token", post(oauth::token::issue))
        .route("/oauth/revoke", post(oauth::token::revoke))
        .route("/health", get(async || "ok\n"))
        .route("/ready", get(readiness::check))
        .route("/metrics", get(metrics::show))
}
