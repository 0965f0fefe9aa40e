//! Serves a domain's attachments, so that none of them can act as a page of this site.

use axum::{
    extract::Path,
    http::{HeaderName, header},
    response::{IntoResponse, Response},
};
use engram_loop::{Action, Attachment};
use engram_model::text::split_path;
use mime_guess::mime;

use super::visit::{Answer, Visit};
use crate::{
    html::{self, Tab},
    refusal::Refusal,
};

/// A picture can be opened by itself, and an SVG can hold script. The sandbox runs none, and gives
/// the file an origin of its own.
const POLICY: &str =
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src 'self'";
const RESOURCE_POLICY: HeaderName = HeaderName::from_static("cross-origin-resource-policy");

pub(crate) async fn show(visit: Visit, Path(domain): Path<String>) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let memory = &visit.visitor.memory;
        let domain = memory.require(Action::Read, &domain)?;
        let file = memory.attachment(domain, visit.fields.get("from"), visit.fields.get("name"))?;
        Ok(Answer::Other(respond_with(file)))
    };
    visit.respond(Tab::Domains, handler).await
}

/// Shows pictures, sounds and films in the browser, and has anything else downloaded.
fn respond_with(file: Attachment) -> Response {
    let media_type = mime_guess::from_path(&file.path).first_or_octet_stream();
    let is_shown = [mime::IMAGE, mime::AUDIO, mime::VIDEO].contains(&media_type.type_());
    let disposition = if is_shown { "inline" } else { "attachment" };
    let (_, name) = split_path(&file.path);
    let headers = [
        (header::CONTENT_TYPE, media_type.to_string()),
        (
            header::CONTENT_DISPOSITION,
            format!(
                "{disposition}; filename*=UTF-8''{}",
                html::url_encoded(name)
            ),
        ),
        (header::CONTENT_SECURITY_POLICY, POLICY.to_owned()),
        (RESOURCE_POLICY, "same-origin".to_owned()),
    ];
    (headers, file.bytes).into_response()
}
