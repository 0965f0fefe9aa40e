//! The pages for accounts: the administrator's list, a person's own page, and an invitation.

pub(crate) mod all;
pub(crate) mod invitation;
pub(crate) mod own;
mod tokens;

use axum::http::{HeaderMap, header};

use super::visit::Visit;
use crate::{accounts::Accounts, error::WebError, fields::Fields, refusal::Refusal};

/// Changes the accounts in the visitor's name.
fn update<T>(
    visit: &Visit,
    change: impl FnOnce(&mut Accounts) -> Result<T, WebError>,
) -> Result<T, Refusal> {
    let memory = &visit.visitor.memory;
    Ok(Accounts::update_as(
        memory.home(),
        &memory.scope().actor,
        change,
    )?)
}

/// Returns the URL by which the sender of a form reaches this site. The site's guard has checked both
/// headers, and only `Origin` tells whether a proxy adds TLS.
fn site_url(headers: &HeaderMap) -> String {
    let text_of = |name| headers.get(name).and_then(|value| value.to_str().ok());
    match text_of(header::ORIGIN) {
        Some(origin) => origin.to_owned(),
        None => format!("http://{}", text_of(header::HOST).unwrap_or_default()),
    }
}

/// Returns the password that a form holds twice.
fn new_password(fields: &Fields) -> Result<&str, Refusal> {
    let password = fields.get("new_password");
    if password != fields.get("repeated_password") {
        return Err(Refusal::invalid(
            "the two new passwords differ; type them again",
        ));
    }
    Ok(password)
}
