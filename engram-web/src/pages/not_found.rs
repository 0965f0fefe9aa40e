//! Answers an address that no route has.

use std::sync::Arc;

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
    response::Response,
};

use crate::{app::App, fields::Fields, guard, html::Page, refusal::Refusal};

pub(crate) async fn show(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let visitor = guard::signed_in_visitor(&app, &headers).await?;
    let refusal = Refusal::new(StatusCode::NOT_FOUND, "there is no page at this address");
    Page::explaining(&refusal, &Fields::default())?.respond(None, visitor.as_ref())
}
