//! The parts that pages are built from: the frame around each, and the forms of links and times.

mod conflict;
mod diff;
mod form_tokens;
mod format;
mod frame;
mod paging;
mod receipt;
mod sign_in_page;
mod tab;

pub(crate) use conflict::ConflictView;
pub(crate) use diff::Diff;
pub(crate) use form_tokens::FormTokens;
pub(crate) use format::{
    PACT, actor_name, change_href, domain_href, drift_href, engram_href, is_local_path, minute,
    page_href, sentence, url_encoded,
};
pub(crate) use frame::{CONTENT_SECURITY_POLICY, Page};
pub(crate) use paging::{Paged, Pager, Paging};
pub(crate) use receipt::{Receipt, Secret, Undo};
pub(crate) use sign_in_page::{ResendPage, SignInPage, WaysIn};
pub(crate) use tab::Tab;
