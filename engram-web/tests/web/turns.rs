//! Requests that wait for a lock do not hold up those that only read.

use std::time::Duration;

use engram_web::{Accounts, Right};
use serde_json::json;

use crate::support::Site;

/// How long the writes get to reach the server. If they are slower, the test passes all the same.
const HEAD_START: Duration = Duration::from_millis(500);

#[test]
fn a_search_is_answered_while_more_writes_wait_for_a_lock_than_there_are_turns() {
    let site = Site::new()
        .with_account("keeper", &[("kb", Right::Admin)])
        .serve();
    let person = site.person("keeper");
    let search = || {
        site.agent("keeper")
            .call_tool("search_engrams", json!({ "query": "plum" }))
    };
    // The first search builds the index, which is better done before the lock is taken.
    search().assert_served();
    let cores = std::thread::available_parallelism().unwrap().get();
    let grant = [("domain", "kb"), ("name", ""), ("right", "read")];

    std::thread::scope(|scope| {
        let while_locked = |_: &mut Accounts| {
            let writes: Vec<_> = (0..=2 * cores)
                .map(|_| scope.spawn(|| person.post("/people", &grant)))
                .collect();
            std::thread::sleep(HEAD_START);
            search().assert_served();
            Ok(writes)
        };
        let writes = Accounts::update(site.memory().home(), while_locked).unwrap();
        // A write that had held up the search would have given up on the lock by now.
        for write in writes {
            assert_eq!(write.join().unwrap().status, 303);
        }
    });
}
