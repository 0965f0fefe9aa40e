//! The parts that pages are built from: the frame around each, and the forms of links and times.

mod format;
mod frame;
mod paging;
mod sign_in_page;

pub(crate) use format::{PACT, diff_lines, engram_href, minute, page_href, url_encoded};
pub(crate) use frame::{CONTENT_SECURITY_POLICY, Page, Tab};
pub(crate) use paging::{Paged, Pager, Paging};
pub(crate) use sign_in_page::SignInPage;
