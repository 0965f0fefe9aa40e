//! The checks that a request must pass before a handler sees it.

mod body;
mod once;
mod session;
mod site;
mod token;

pub(crate) use body::{MAX_BODY_BYTES, buffer_body};
pub(crate) use once::act_once;
pub(crate) use session::{require_session, signed_in_visitor};
pub(crate) use site::protect_site;
pub(crate) use token::{ask_for_token, bearer_token, require_token};
