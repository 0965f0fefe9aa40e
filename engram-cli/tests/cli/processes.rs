//! Several engram processes on one domain at the same time.

use std::{collections::HashSet, thread, time::Duration};

use crate::{Sandbox, array, string};

#[test]
fn no_line_is_lost_when_processes_append_while_another_searches() {
    const WRITERS: usize = 8;
    const LINES_PER_WRITER: usize = 25;

    let sandbox = &Sandbox::new(&[("log-book.md", "amber\n")]);
    thread::scope(|scope| {
        let mut writers = Vec::new();
        for writer in 0..WRITERS {
            writers.push(scope.spawn(move || {
                for line in 0..LINES_PER_WRITER {
                    sandbox.ok(&format!("edit log-book --append '- [n] w{writer}n{line}'"));
                }
            }));
        }
        while writers.iter().any(|writer| !writer.is_finished()) {
            assert_eq!(
                sandbox.json("search amber")["hits"][0]["path"],
                "log-book.md"
            );
        }
    });

    let text = sandbox.get("kb/log-book.md");
    let distinct_lines: HashSet<_> = text.lines().collect();
    let expected = 1 + WRITERS * LINES_PER_WRITER;
    assert_eq!(text.lines().count(), expected);
    assert_eq!(distinct_lines.len(), expected);
}

#[test]
fn of_processes_that_write_the_same_title_only_one_succeeds() {
    let sandbox = Sandbox::new(&[]);
    let racers: Vec<_> = (0..4)
        .map(|_| {
            sandbox
                .command("write kb Same --content x")
                .spawn()
                .unwrap()
        })
        .collect();

    let mut successes = 0;
    for mut racer in racers {
        if racer.wait().unwrap().success() {
            successes += 1;
        }
    }
    assert_eq!(successes, 1);
}

#[test]
fn searches_catch_up_together_while_a_sync_is_killed() {
    const NOTES: usize = 300;
    const SEARCHERS: usize = 3;

    let sandbox = Sandbox::new(&[]);
    let filler = "filler text. ".repeat(50);
    let mut old_word = "unused".to_owned();
    for round in 0..6 {
        let word = format!("round{round}x");
        for note in 0..NOTES {
            sandbox.put(&format!("kb/{note}.md"), &format!("{word} {filler}"));
        }
        // The query has the old word too, so that a stale entry in the index would be a hit.
        let search = format!("search '{word} {old_word}' --limit 999");
        let assert_all_hits_are_fresh = || {
            let found = sandbox.json(&search);
            let hits = array(&found["hits"]);
            let fresh = hits
                .iter()
                .filter(|hit| string(&hit["snippet"]).starts_with(&word));
            assert_eq!(hits.len(), NOTES);
            assert_eq!(fresh.count(), NOTES);
        };

        let mut sync = sandbox.command("sync --text-only").spawn().unwrap();
        thread::scope(|scope| {
            // The sync gets a head start, so that it is the one that holds the index.
            thread::sleep(Duration::from_millis(10));
            for _ in 0..SEARCHERS {
                scope.spawn(assert_all_hits_are_fresh);
            }
            // Each round kills it at a later point of its work.
            thread::sleep(Duration::from_millis(25 * round));
            sync.kill().unwrap();
            sync.wait().unwrap();
        });
        old_word = word;
    }
}
