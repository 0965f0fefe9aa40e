//! Keeps the list of a domain's notes up to date without looking at every file each time.

mod events;
mod hard_links;
mod listing;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod watcher;

pub use listing::{Difference, Listing};
pub use watcher::Watcher;
