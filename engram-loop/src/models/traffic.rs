//! Tells a server that is under heavy load from one that answers an agent's burst of calls.

use std::{
    collections::VecDeque,
    sync::Mutex,
    time::{Duration, Instant},
};

use crate::sync::lock;

/// Traffic is heavy while this many searches within [`WINDOW`] began before another had ended.
const HEAVY_OVERLAPS: usize = 10;
const WINDOW: Duration = Duration::from_secs(1);

/// Counts the searches that run at the same time.
#[derive(Default)]
pub(crate) struct Traffic(Mutex<State>);

#[derive(Default)]
struct State {
    running: usize,
    /// When the latest overlapping searches began, oldest first.
    overlaps: VecDeque<Instant>,
}

/// A search that counts as running until this is dropped.
pub(crate) struct Running<'a>(&'a Traffic);

impl Traffic {
    pub(crate) fn begin(&self, now: Instant) -> Running<'_> {
        let mut state = lock(&self.0);
        if state.running > 0 {
            state.overlaps.push_back(now);
        }
        if state.overlaps.len() > HEAVY_OVERLAPS {
            state.overlaps.pop_front();
        }
        state.running += 1;
        Running(self)
    }

    pub(super) fn is_heavy(&self, now: Instant) -> bool {
        let overlaps = &lock(&self.0).overlaps;
        overlaps.len() == HEAVY_OVERLAPS && now.duration_since(overlaps[0]) < WINDOW
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        lock(&self.0.0).running -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_client_is_never_heavy_however_fast_it_calls() {
        let traffic = Traffic::default();
        let now = Instant::now();

        for _ in 0..1000 {
            drop(traffic.begin(now));
        }

        assert!(!traffic.is_heavy(now));
    }

    #[test]
    fn a_few_calls_at_once_are_not_heavy() {
        let traffic = Traffic::default();
        let now = Instant::now();

        let _running: Vec<_> = (0..5).map(|_| traffic.begin(now)).collect();

        assert!(!traffic.is_heavy(now));
    }

    #[test]
    fn many_calls_at_once_are_heavy_for_a_second() {
        let traffic = Traffic::default();
        let now = Instant::now();

        let _running: Vec<_> = (0..30).map(|_| traffic.begin(now)).collect();

        assert!(traffic.is_heavy(now));
        assert!(!traffic.is_heavy(now + WINDOW));
    }
}
