use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use crate::Sandbox;

#[test]
fn d6_eight_processes_append_while_others_search() {
    let sandbox = Sandbox::new(&[("log-book.md", "amber\n")]);
    let (sandbox, done) = (&sandbox, AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                assert_eq!(
                    sandbox.json("search amber")["hits"][0]["path"],
                    "log-book.md"
                );
            }
        });
        let append = |writer| {
            move || {
                (0..25).for_each(|n| {
                    _ = sandbox.ok(&format!("edit log-book --append '- [n] w{writer}n{n}'"))
                })
            }
        };
        let results: Vec<_> = (0..8)
            .map(|writer| scope.spawn(append(writer)))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|w| w.join())
            .collect();
        done.store(true, Ordering::Relaxed);
        assert!(results.iter().all(Result::is_ok));
    });
    let text = sandbox.get("kb/log-book.md");
    assert_eq!(
        (
            text.lines().count(),
            text.lines().collect::<std::collections::HashSet<_>>().len()
        ),
        (201, 201)
    );

    let racers: Vec<_> = (0..4)
        .map(|_| {
            sandbox
                .command("write kb Same --content x")
                .spawn()
                .unwrap()
        })
        .collect();
    assert_eq!(
        racers
            .into_iter()
            .filter_map(|mut racer| racer.wait().unwrap().success().then_some(()))
            .count(),
        1
    );
}

#[test]
fn searches_catch_up_together_while_one_is_killed() {
    let sandbox = Sandbox::new(&[]);
    for round in 0..6 {
        (0..300).for_each(|n| {
            sandbox.put(
                &format!("kb/{n}.md"),
                &format!("round{round}x {}", "filler text. ".repeat(50)),
            )
        });
        let mut doomed = sandbox.command("sync --text-only").spawn().unwrap();
        thread::scope(|scope| {
            thread::sleep(Duration::from_millis(10));
            for _ in 0..3 {
                scope.spawn(|| {
                    let found = sandbox.json(&format!(
                        "search 'round{round}x round{}x' --limit 999",
                        round + 9 * i32::from(round == 0) - 1
                    ));
                    let is_fresh = |hit: &&serde_json::Value| {
                        hit["snippet"]
                            .as_str()
                            .unwrap()
                            .starts_with(&format!("round{round}x"))
                    };
                    let hits = found["hits"].as_array().unwrap();
                    assert_eq!(
                        (hits.len(), hits.iter().filter(is_fresh).count()),
                        (300, 300)
                    );
                });
            }
            thread::sleep(Duration::from_millis(round as u64 * 25));
            doomed.kill().and_then(|()| doomed.wait()).unwrap();
        });
    }
}
