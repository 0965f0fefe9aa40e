//! Tells when a hook hears an event that another install of engram has just heard.
//!
//! engram may be installed for the user, for the project and as a plugin, all at once. A harness
//! then runs each install's hook with the same payload, and only the first is to answer.

use std::time::{Duration, SystemTime};

use engram_model::Checksum;
use serde::{Deserialize, Serialize};

/// A harness may run the hooks of one event one after another, each for up to ten seconds.
const WINDOW: Duration = Duration::from_secs(25);

/// One call of a hook.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Call {
    /// A hash of the harness's payload.
    pub(super) event: Checksum,
    /// A hash of the hook's command line, which tells one install from another.
    pub(super) install: Checksum,
}

/// The calls that were answered lately.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Echoes(Vec<(Call, SystemTime)>);

impl Echoes {
    /// Returns whether another install has answered this event. If none has, this one does.
    pub(super) fn is_echo(&mut self, call: Call) -> bool {
        self.0
            .retain(|(_, time)| time.elapsed().is_ok_and(|age| age < WINDOW));
        let is_twin =
            |earlier: &Call| earlier.event == call.event && earlier.install != call.install;
        if self.0.iter().any(|(earlier, _)| is_twin(earlier)) {
            return true;
        }
        self.0.push((call, SystemTime::now()));
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_two_installs_one_answers_each_event_even_if_it_repeats() {
        let mut echoes = Echoes::default();
        let calls = [
            ("go on", "user"),
            ("go on", "plugin"),
            ("go on", "plugin"),
            ("go on", "user"),
            ("stop", "plugin"),
            ("stop", "user"),
        ];

        let are_echoes = calls.map(|(event, install)| {
            echoes.is_echo(Call {
                event: Checksum::of(event),
                install: Checksum::of(install),
            })
        });

        assert_eq!(are_echoes, [false, true, true, false, false, true]);
    }
}
