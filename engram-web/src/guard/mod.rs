//! The checks that a request must pass before a handler sees it.

mod body;
mod session;
mod site;
mod token;

pub(crate) use body::{MAX_BODY_BYTES, buffer_body};
pub(crate) use session::require_session;
pub(crate) use site::protect_site;
pub(crate) use token::require_token;
