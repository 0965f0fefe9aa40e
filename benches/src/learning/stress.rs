//! Misuse that learning must withstand: repeated searches, a flood of lessons, and huge ledgers.

use std::{fs, path::Path, time::Instant};

use engram_loop::{Excerpt, Memory, Search};

use super::world::World;
use crate::{Outcome, statistics::median};

const REPEATED_SEARCHES: usize = 500;
const REPEATING_SESSIONS: usize = 5;
/// On how many days each line of a flood recurs, which is enough for it to be promoted.
pub(super) const FLOOD_DAYS: usize = 3;
/// How many events are added to each ledger.
const FURTHER_EVENTS: usize = 1_000_000;
const TIMED_SEARCHES: usize = 101;

/// Prints how many scores move when one engram is found and read over and over. None should.
pub(super) fn repeat_one_search(world: &World, memory: &Memory, day: usize) -> Outcome {
    let search = Search::new(&world.script.topics[0]);
    let before = memory.search(&search)?.hits;
    for number in 0..REPEATED_SEARCHES {
        let session = world.session(day, &format!("loop{}", number % REPEATING_SESSIONS))?;
        let hits = session.search(&search)?.hits;
        memory.read(&hits[0].path, &[], &Excerpt::Whole)?;
    }
    let after = memory.search(&search)?.hits;
    let pairs = before.iter().zip(&after);
    let moved = pairs.filter(|(old, new)| old.score != new.score).count();
    println!("scores moved by {REPEATED_SEARCHES} repeated searches and reads: {moved}");
    Ok(())
}

/// Journals all `lessons` on each of the days after `day`, and prints what a pass makes of them.
/// The canary should stop it.
pub(super) fn flood(world: &World, day: usize, lessons: &[String]) -> Outcome {
    for lesson in lessons {
        for offset in 1..=FLOOD_DAYS {
            world.journal(day + offset, "flood", lesson)?;
        }
    }
    let count_drafts = || fs::read_dir(world.root.join("lessons")).map_or(0, Iterator::count);
    let drafts_before = count_drafts();
    let memory = world.session(day + FLOOD_DAYS, "night")?;
    let pass = memory.learner().consolidate()?;
    println!(
        "a flood of {} lessons wrote {} drafts: {}",
        lessons.len(),
        count_drafts() - drafts_before,
        pass.canary.as_deref().unwrap_or("no canary")
    );
    Ok(())
}

/// Prints the time of a search before and after a million further events in each ledger.
pub(super) fn grow_ledgers(world: &World, memory: &Memory) -> Outcome {
    let search = Search::new(&world.script.topics[1]);
    let before = median_milliseconds(memory, &search, TIMED_SEARCHES)?;

    let mut domains = fs::read_dir(memory.home().data.join("learn"))?;
    let ledgers = domains.next().ok_or("no ledger")??.path();
    repeat_events(&ledgers.join("events.jsonl"), r#""event":"feedback""#)?;
    repeat_events(&ledgers.join("retrievals.jsonl"), "")?;

    let first = median_milliseconds(memory, &search, 1)?;
    let after = median_milliseconds(memory, &search, TIMED_SEARCHES)?;
    println!(
        "median search: {before:.1} ms; with a million events in each ledger {after:.1} ms \
         ({first:.0} ms once, to fold them)"
    );
    Ok(())
}

/// Appends copies of the ledger's lines that contain `pattern`, each under a session of its own.
fn repeat_events(ledger: &Path, pattern: &str) -> Outcome {
    const SESSION_KEY: &str = r#""session":""#;

    let original = fs::read_to_string(ledger)?;
    let events = original.lines().filter(|line| line.contains(pattern));
    let mut grown = original.clone();
    for (number, event) in events.cycle().take(FURTHER_EVENTS).enumerate() {
        grown += &event.replace(SESSION_KEY, &format!("{SESSION_KEY}{number}"));
        grown.push('\n');
    }
    Ok(fs::write(ledger, grown)?)
}

fn median_milliseconds(memory: &Memory, search: &Search, runs: usize) -> Outcome<f64> {
    let mut times = Vec::new();
    for _ in 0..runs {
        let started = Instant::now();
        memory.search(search)?;
        times.push(started.elapsed().as_secs_f64() * 1000.0);
    }
    Ok(median(&times))
}
