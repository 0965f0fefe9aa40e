//! Judges from what an agent has done whether it is time to ask what it has learned.

use serde::{Deserialize, Serialize};

use super::tool_use::Activity;

/// The points of a prompt that is more than small talk.
pub(super) const PROMPT_POINTS: u32 = 4;
/// The first reminder is due at this many points: three prompts, or a prompt, an edit and a command.
pub(super) const REAL_WORK_POINTS: u32 = 12;
/// A further reminder is due after this many more, which is about twenty edits.
const MUCH_WORK_POINTS: u32 = 120;

impl Activity {
    pub(super) fn points(self) -> u32 {
        match self {
            Self::Capture => 0,
            Self::Read => 1,
            Self::Command => 2,
            Self::FailedCommand => 4,
            Self::Edit => 6,
        }
    }
}

/// The work of a session since it last looked at what it had learned.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Work {
    points: u32,
    /// Whether the agent's context holds a reminder.
    #[serde(rename = "nudged")]
    was_reminded: bool,
    /// Whether the harness reports tool calls. If it does not, the transcript tells of them.
    pub(super) hears_tools: bool,
    /// The points that the transcript showed at the last reminder.
    transcript_points: u32,
}

impl Work {
    pub(super) fn add_prompt(&mut self) {
        self.points = self.points.saturating_add(PROMPT_POINTS);
    }

    pub(super) fn add(&mut self, activity: Activity) {
        self.hears_tools = true;
        self.points = match activity {
            Activity::Capture => 0,
            _ => self.points.saturating_add(activity.points()),
        };
    }

    /// A compaction takes the last reminder out of the context, so less work brings the next.
    pub(super) fn forget_reminder(&mut self) {
        self.was_reminded = false;
    }

    /// Returns whether a reminder is due, and if so takes it as given.
    pub(super) fn take_reminder(&mut self, transcript_points: u32) -> bool {
        let new_in_transcript = transcript_points.saturating_sub(self.transcript_points);
        let needed = if self.was_reminded {
            MUCH_WORK_POINTS
        } else {
            REAL_WORK_POINTS
        };
        if self.points.max(new_in_transcript) < needed {
            return false;
        }
        self.points = 0;
        self.was_reminded = true;
        self.transcript_points = transcript_points;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_due_after_edits(work: &mut Work, edits: usize) -> bool {
        (0..edits).for_each(|_| work.add(Activity::Edit));
        work.take_reminder(0)
    }

    #[test]
    fn a_second_reminder_takes_much_more_work_than_the_first() {
        let mut work = Work::default();

        let reminders = [1, 1, 19, 1].map(|edits| is_due_after_edits(&mut work, edits));

        assert_eq!(reminders, [false, true, false, true]);
    }

    #[test]
    fn after_a_compaction_real_work_brings_a_reminder_again() {
        let mut work = Work::default();
        assert!(is_due_after_edits(&mut work, 2));

        work.forget_reminder();

        assert!(!is_due_after_edits(&mut work, 0));
        assert!(is_due_after_edits(&mut work, 2));
    }

    #[test]
    fn an_agent_that_has_just_written_an_engram_is_not_reminded() {
        let mut work = Work::default();
        for activity in [Activity::Edit, Activity::Edit, Activity::Capture] {
            work.add(activity);
        }

        assert!(!work.take_reminder(0));
    }

    #[test]
    fn the_work_in_a_transcript_counts_once() {
        let mut work = Work::default();
        assert!(work.take_reminder(REAL_WORK_POINTS));

        work.forget_reminder();

        assert!(!work.take_reminder(REAL_WORK_POINTS));
    }
}
