//! Observes the answers that the hooks give to each coding agent.

use serde_json::{Value, json};

use super::{recording::assert_keeps_releases, studio::studio, surface::Surface};

pub(super) const AGENTS: [&str; 5] = ["claude-code", "codex", "copilot", "gemini", "cursor"];
pub(super) const MOMENTS: [&str; 3] = ["start", "prompt", "stop"];

/// A hook says nothing when it runs out of time, as it may on a busy machine.
const MAX_ATTEMPTS: usize = 10;

/// Returns a payload that each hook answers in the studio, once in a session.
pub(super) fn payload(session: &str) -> Value {
    json!({ "session_id": session, "prompt": "Does celadon or tenmoku glaze need more iron?" })
}

#[test]
fn hooks_keep_their_answers() {
    let sandbox = studio();
    let mut surface = Surface::default();
    for agent in AGENTS {
        for moment in MOMENTS {
            let line = format!("hook {moment} --agent {agent}");
            for attempt in 0..MAX_ATTEMPTS {
                let input = payload(&format!("{agent} {attempt}")).to_string();
                if let Ok(answer) = serde_json::from_str(&sandbox.run(&line, &input).out) {
                    surface.add_json(&line, &answer);
                    break;
                }
            }
        }
    }
    assert_keeps_releases("hooks.txt", &surface);
}
