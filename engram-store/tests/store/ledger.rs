//! A ledger under crashes, concurrent writers and later versions.

use std::fs;

use engram_store::{Ledger, StoreError};
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Event {
    number: usize,
}

#[test]
fn no_event_is_lost_to_a_torn_line_or_to_concurrent_writers() {
    let scratch = tempfile::tempdir().unwrap();
    let ledger = Ledger::new(scratch.path().join("events.jsonl"));
    let torn = "{\"version\":1,\"number\":0}\n{\"version\":1,\"num";
    fs::write(ledger.path(), torn).unwrap();

    std::thread::scope(|scope| {
        for first in [1, 51, 101, 151] {
            let ledger = &ledger;
            scope.spawn(move || {
                for number in first..first + 50 {
                    ledger.append(&[Event { number }]).unwrap();
                }
            });
        }
    });

    let events = ledger.read().unwrap();
    let mut numbers: Vec<_> = events.iter().map(|event| event.number).collect();
    numbers.sort_unstable();
    assert_eq!(numbers, (0..=200).collect::<Vec<_>>());
}

#[test]
fn a_line_of_a_newer_version_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let ledger: Ledger<Event> = Ledger::new(scratch.path().join("events.jsonl"));
    fs::write(ledger.path(), "{\"version\":2,\"other\":0}\n").unwrap();

    let events = ledger.read();

    assert!(
        matches!(events, Err(StoreError::NewerFormat { found: 2, .. })),
        "{events:?}"
    );
}
