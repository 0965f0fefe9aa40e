//! Limits the size of a request's body and the time that it takes to arrive.

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes},
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    middleware::Next,
    response::Response,
};

use crate::{app::App, refusal::Refusal};

pub(crate) const MAX_BODY_BYTES: usize = 4 * 1024 * 1024;
/// The longest wait for a stranger's body. A connection in the middle of a request is never closed
/// to make room, so strangers must not be able to stay there, and the sign-in form is small.
const MAX_STRANGER_TIMEOUT: Duration = Duration::from_secs(5);

/// Guards the routes that take no credential. The other guards call [`read`] themselves, once
/// they know that the body is worth reading.
pub(crate) async fn buffer_body(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let body = read_from_stranger(&app, body).await?;
    Ok(next.run(Request::from_parts(head, body.into())).await)
}

/// Reads the body of a request that has no credential.
pub(super) async fn read_from_stranger(app: &App, body: Body) -> Result<Bytes, Refusal> {
    read(body, app.options.body_timeout.min(MAX_STRANGER_TIMEOUT)).await
}

/// Refuses a request that announces too large a body, before any of it is read.
pub(super) fn check_length(headers: &HeaderMap) -> Result<(), Refusal> {
    let announced = headers
        .get(header::CONTENT_LENGTH)
        .and_then(|value| value.to_str().ok()?.parse::<u64>().ok());
    if announced.is_some_and(|length| length > MAX_BODY_BYTES as u64) {
        return Err(too_large());
    }
    Ok(())
}

/// Reads a whole body. This is done before any work starts, so that a slow sender holds up nobody.
pub(super) async fn read(body: Body, timeout: Duration) -> Result<Bytes, Refusal> {
    let reading = axum::body::to_bytes(body, MAX_BODY_BYTES);
    match tokio::time::timeout(timeout, reading).await {
        Ok(Ok(bytes)) => Ok(bytes),
        Ok(Err(_)) => Err(too_large()),
        Err(_) => Err(Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            "the request took too long to arrive; send it again",
        )),
    }
}

fn too_large() -> Refusal {
    Refusal::new(
        StatusCode::PAYLOAD_TOO_LARGE,
        "a request can have 4 MiB; send less",
    )
}
