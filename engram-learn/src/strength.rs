//! What reports on an engram come to.

use std::collections::BTreeSet;

use engram_model::{Checksum, Date};
use serde::{Deserialize, Serialize};

/// So many of an engram's latest reports are kept one by one. Older ones are only counted.
const RECENT: usize = 64;
/// So many of one session's reports on an engram count, whatever its queries.
const PER_SESSION: usize = 5;
/// Help in so many sessions ends a weakening.
const RECOVERY: usize = 3;

/// What someone found an engram to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// It helped.
    Helped,
    /// The world said otherwise.
    Contradicted,
    /// It was returned, and was of no help.
    Unhelpful,
}

impl std::str::FromStr for Verdict {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        crate::named(&[Self::Helped, Self::Contradicted, Self::Unhelpful], text)
            .ok_or("it is helped, contradicted or unhelpful")
    }
}

/// How far use has shown an engram to be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Strength {
    /// From 0 to 1, and 0.5 with no reports. A contradiction weighs twice as much as a report of help.
    pub confidence: f32,
    /// The reports of help, each divided by the square root of its age in days plus one.
    pub recent_help: f32,
    /// How often it helped.
    pub helped: u32,
    /// How often it was contradicted since it was last verified.
    pub contradicted: u32,
    /// Whether consolidation has weakened it.
    pub weakened: bool,
    /// What its score is multiplied by: 0.9 to 1.15, and 0.85 times that if it is weakened.
    pub factor: f32,
}

impl std::fmt::Display for Strength {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            confidence,
            recent_help,
            helped,
            contradicted,
            weakened,
            factor,
        } = self;
        write!(
            f,
            "strength {factor:.2}: confidence {confidence:.2} (helped {helped}, contradicted {contradicted}), recent help {recent_help:.2}{}",
            if *weakened { ", weakened" } else { "" }
        )
    }
}

/// The session, the query, the day and the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Report(u32, u32, Date, Verdict);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Tally {
    recent: Vec<Report>,
    helped_before: u32,
    contradicted_before: u32,
    /// While it is weakened: the sessions in which it has helped since.
    weakened: Option<BTreeSet<u32>>,
}

fn key(text: &str) -> u32 {
    u32::from_str_radix(&Checksum::of(text).to_string()[..8], 16).unwrap_or_default()
}

#[doc(hidden)]
impl Tally {
    /// A session's later verdict on the same query takes the place of its earlier one. Says whether anything changed.
    pub fn report(&mut self, session: &str, query: &str, day: Date, verdict: Verdict) -> bool {
        let new = Report(key(session), key(query), day, verdict);
        let has_had_its_say =
            self.recent.iter().filter(|old| old.0 == new.0).count() >= PER_SESSION;
        match self
            .recent
            .iter_mut()
            .find(|old| (old.0, old.1) == (new.0, new.1))
        {
            Some(old) if old.3 == verdict => return false,
            Some(old) => *old = new,
            None if has_had_its_say => return false,
            None => self.recent.push(new),
        }
        if verdict == Verdict::Helped {
            self.weakened
                .iter_mut()
                .for_each(|sessions| _ = sessions.insert(new.0));
            self.weakened.take_if(|sessions| sessions.len() >= RECOVERY);
        }
        if self.recent.len() > RECENT {
            let Report(.., oldest) = self.recent.remove(0);
            self.helped_before += u32::from(oldest == Verdict::Helped);
            self.contradicted_before += u32::from(oldest == Verdict::Contradicted);
        }
        true
    }

    pub(crate) fn forget(&mut self, verdict: Verdict) {
        self.recent.retain(|report| report.3 != verdict);
        self.contradicted_before *= u32::from(verdict != Verdict::Contradicted);
    }

    pub(crate) fn take_contradictions(&mut self, before: Self) {
        self.recent
            .splice(..0, before.with(Verdict::Contradicted).copied());
        self.contradicted_before += before.contradicted_before;
    }

    /// Either way, it takes new reports of no help to weaken it again.
    pub(crate) fn set_weakened(&mut self, weakened: bool) {
        self.weakened = weakened.then(BTreeSet::new);
        self.forget(Verdict::Unhelpful);
    }

    fn with(&self, verdict: Verdict) -> impl Iterator<Item = &Report> {
        self.recent.iter().filter(move |report| report.3 == verdict)
    }

    /// How many sessions gave `verdict`, on the days that `counts`.
    pub fn sessions(&self, verdict: Verdict, counts: impl Fn(Date) -> bool) -> usize {
        let reports = self.with(verdict).filter(|report| counts(report.2));
        reports
            .map(|report| report.0)
            .collect::<BTreeSet<_>>()
            .len()
    }

    pub fn strength(&self, today: Date) -> Strength {
        let helped = self.helped_before + self.with(Verdict::Helped).count() as u32;
        let contradicted =
            self.contradicted_before + self.with(Verdict::Contradicted).count() as u32;
        let confidence = (2.0 + helped as f32) / (4.0 + helped as f32 + 2.0 * contradicted as f32);
        let decayed = |report: &Report| (1.0 + today.days_since(report.2).max(0) as f32).powf(-0.5);
        let recent_help = self
            .with(Verdict::Helped)
            .map(decayed)
            .fold(0.0, |sum, one| sum + one);
        let factor = 1.0 + 0.2 * (confidence - 0.5) + 0.05 * recent_help / (recent_help + 2.0);
        let weakened = self.weakened.is_some();
        let factor = if weakened { 0.85 * factor } else { factor };
        Strength {
            confidence,
            recent_help,
            helped,
            contradicted,
            weakened,
            factor,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, day};

    /// Returns a tally in which each verdict comes from a session of its own, on day 0.
    fn tally(verdicts: &[Verdict]) -> Tally {
        let mut tally = Tally::default();
        for (session, &verdict) in verdicts.iter().enumerate() {
            tally.report(&session.to_string(), "query", day(0), verdict);
        }
        tally
    }

    #[test]
    fn an_engram_without_reports_ranks_as_it_is() {
        let strength = tally(&[]).strength(day(0));
        assert_close(strength.confidence, 0.5);
        assert_close(strength.factor, 1.0);
    }

    #[test]
    fn a_contradiction_weighs_twice_as_much_as_help() {
        let tally = tally(&[Verdict::Helped, Verdict::Contradicted]);
        assert_close(tally.strength(day(0)).confidence, 3.0 / 7.0);
    }

    #[test]
    fn help_fades_with_the_square_root_of_its_age() {
        let strength = tally(&[Verdict::Helped]).strength(day(3));
        assert_close(strength.recent_help, 0.5);
        assert_close(strength.factor, 1.0 + 0.2 * 0.1 + 0.05 * 0.5 / 2.5);
    }

    #[test]
    fn reports_before_the_last_64_count_only_towards_confidence() {
        let strength = tally(&[Verdict::Helped; 100]).strength(day(0));
        assert_eq!(strength.helped, 100);
        assert_close(strength.recent_help, 64.0);
    }

    #[test]
    fn a_repeated_report_counts_once() {
        let mut tally = tally(&[Verdict::Helped]);
        assert!(!tally.report("0", "query", day(1), Verdict::Helped));
        assert_eq!(tally.strength(day(1)).helped, 1);
    }

    #[test]
    fn a_later_verdict_on_the_same_query_replaces_the_earlier_one() {
        let mut tally = tally(&[Verdict::Helped]);
        tally.report("0", "query", day(0), Verdict::Contradicted);
        assert_eq!(tally.strength(day(0)).helped, 0);
        assert_eq!(tally.strength(day(0)).contradicted, 1);
    }

    #[test]
    fn one_session_counts_at_most_five_times() {
        let mut tally = Tally::default();
        for query in 0..9 {
            tally.report("session", &query.to_string(), day(0), Verdict::Helped);
        }
        assert_eq!(tally.strength(day(0)).helped, 5);
    }

    #[test]
    fn weakening_multiplies_the_factor_by_85_percent() {
        let mut tally = Tally::default();
        tally.set_weakened(true);
        assert_close(tally.strength(day(0)).factor, 0.85);
    }

    #[test]
    fn help_in_three_sessions_ends_a_weakening() {
        let mut tally = Tally::default();
        tally.set_weakened(true);
        for session in ["a", "b", "c"] {
            assert!(tally.strength(day(0)).weakened, "before session {session}");
            tally.report(session, "query", day(0), Verdict::Helped);
        }
        assert!(!tally.strength(day(0)).weakened);
    }
}
