//! What the tests share: a site to serve, clients for it, and ways to wait and to assert.

mod client;
mod database;
mod server;
mod site;

use std::time::Duration;

pub(crate) use client::{Client, Reply};
pub(crate) use database::{Cable, CableState, Database};
pub(crate) use server::RunningServer;
pub(crate) use site::{GUIDE, PASSWORD, Site};

/// How long a test waits for something that must happen. Only a failing test takes this long.
pub(crate) const GIVE_UP_AFTER: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Waits until `holds` is true, for what a thread of the server does.
#[track_caller]
pub(crate) fn eventually(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..GIVE_UP_AFTER.as_millis() / POLL_INTERVAL.as_millis() {
        std::thread::sleep(POLL_INTERVAL);
        if holds() {
            return;
        }
    }
    panic!("gave up waiting until {what}");
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is missing from:\n{text}");
}

#[track_caller]
pub(crate) fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
