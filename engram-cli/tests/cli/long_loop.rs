//! An agent's own loop, in which each cycle is a new process and some are killed.

use std::{
    os::unix::process::CommandExt,
    process::{ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use crate::{Sandbox, assert_contains, assert_lacks, repository};

const POTS: usize = 90;
const MIN_CYCLES: usize = 100;
/// A loop that has not ended after this many cycles is stuck.
const MAX_CYCLES: usize = 300;
/// One cycle in this many kills itself between two steps, and one is killed at any moment.
const CYCLES_PER_KILL: usize = 7;
const EXIT_DONE: i32 = 4;

/// Runs one cycle, and kills it with all that it has started if it outlasts `lifetime`.
fn cycle(sandbox: &Sandbox, fatal_step: usize, lifetime: Option<Duration>) -> ExitStatus {
    let mut command = sandbox.sealed("sh");
    command.arg(repository().join("engram-cli/tests/cli/long_loop.sh"));
    command.args([env!("CARGO_BIN_EXE_engram"), &fatal_step.to_string()]);
    let agent = command
        .stdout(Stdio::null())
        .process_group(0)
        .spawn()
        .unwrap();
    if let Some(lifetime) = lifetime {
        thread::sleep(lifetime);
        let kill = format!("kill -9 -{}", agent.id());
        sandbox.sealed("sh").args(["-c", &kill]).output().unwrap();
    }
    let output = agent.wait_with_output().unwrap();
    let is_expected = matches!(output.status.code(), None | Some(0 | EXIT_DONE));
    assert!(is_expected, "{}", String::from_utf8_lossy(&output.stderr));
    output.status
}

#[test]
fn a_hundred_cycles_finish_a_task_list_with_nothing_done_twice() {
    let pots = Vec::from_iter((1..=POTS).map(|number| format!("pot {number:02}\n")));
    let state = String::from_iter(pots.iter().map(|pot| format!("- [inferred] todo: {pot}")));
    let sandbox = Sandbox::new(&[("STATE.md", &state)]);
    sandbox.ok("journal init");
    sandbox.put("fired", "");
    let mut random = fastrand::Rng::with_seed(19);

    let mut usual_time = Duration::ZERO;
    let mut endings = Vec::new();
    while endings.last() != Some(&Some(EXIT_DONE)) {
        assert!(endings.len() < MAX_CYCLES, "{}", sandbox.ok("wake"));
        let started = Instant::now();
        let status = match endings.len() % CYCLES_PER_KILL {
            2 => cycle(&sandbox, random.usize(1..=3), None),
            5 => cycle(&sandbox, 0, Some(usual_time.mul_f64(random.f64()))),
            _ => cycle(&sandbox, 0, None),
        };
        usual_time = started.elapsed();
        endings.push(status.code());
    }

    let killed = endings.iter().filter(|code| code.is_none()).count();
    assert!(
        endings.len() >= MIN_CYCLES && killed >= MIN_CYCLES / CYCLES_PER_KILL / 2,
        "{endings:?}"
    );
    assert_eq!(sandbox.get("fired"), pots.concat());
    let woken = sandbox.ok("wake");
    assert_contains(&woken, "Balance:\n- -9.00 EUR\n");
    assert_contains(&woken, "The gas kiln stalled");
    assert_lacks(&woken, "Open hypotheses");
    assert_contains(&sandbox.get("kb/HYPOTHESES.md"), "H1 confirmed");
    assert_contains(&sandbox.ok("evolve"), "0 findings");
}
