//! Lists a domain's notes with one `stat` each, and reads none of them.

mod filter;
mod stamp;
mod walk;

pub(crate) use filter::Filter;
pub use stamp::{FileStamp, Scan, Unread};
pub(crate) use walk::scan;
