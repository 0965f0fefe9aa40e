//! Lists a domain's notes with one `stat` each, and reads none of them.

mod filter;
mod stamp;
mod walk;

pub(crate) use filter::{CACHE_TAG, Filter, IGNORE_FILE, is_conflict_copy, is_skipped};
pub use stamp::{FileStamp, Scan, Unread};
pub(crate) use stamp::{inode, nanos_since_1970};
pub(crate) use walk::scan;
