//! Counts the reports on an engram, and turns them into a factor for its ranking.

use std::{collections::BTreeSet, fmt, str::FromStr};

use engram_model::{Checksum, Date};
use serde::{Deserialize, Serialize, Serializer};

use crate::names::parse_variant;

/// This many of an engram's latest reports are kept one by one. Older ones are only counted.
const MAX_RECENT_REPORTS: usize = 64;
/// This many of one session's reports on an engram count, whatever their queries.
const MAX_REPORTS_PER_SESSION: usize = 5;
/// Help in this many sessions ends a weakening.
const RECOVERY_SESSIONS: usize = 3;

/// Confidence starts as if this many reports were for the engram, and an equal weight against.
const PRIOR_REPORTS: f32 = 2.0;
/// The confidence in an engram with no reports, which leaves its ranking as it is.
const NEUTRAL_CONFIDENCE: f32 = 0.5;
/// A contradiction weighs as much as this many reports of help.
const CONTRADICTION_WEIGHT: f32 = 2.0;
/// How far the factor moves as confidence goes from 0 to 1.
const CONFIDENCE_WEIGHT: f32 = 0.2;
/// The most that recent help adds to the factor.
const RECENT_HELP_WEIGHT: f32 = 0.05;
/// The amount of recent help that earns half of its weight.
const RECENT_HELP_MIDPOINT: f32 = 2.0;
/// Lowers the factor of an engram that consolidation has weakened.
const WEAKENED_FACTOR: f32 = 0.85;

/// How far use has shown that an engram can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Strength {
    /// A number from 0 to 1, which is 0.5 with no reports. A contradiction weighs twice as much as
    /// a report of help.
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

impl fmt::Display for Strength {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "strength {:.2}: confidence {:.2} (helped {}, contradicted {}), recent help {:.2}",
            self.factor, self.confidence, self.helped, self.contradicted, self.recent_help
        )?;
        if self.weakened {
            f.write_str(", weakened")?;
        }
        Ok(())
    }
}

/// What someone found an engram to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// It helped.
    Helped,
    /// It turned out to be wrong.
    Contradicted,
    /// It was returned, and was of no help.
    Unhelpful,
}

impl FromStr for Verdict {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse_variant(&[Self::Helped, Self::Contradicted, Self::Unhelpful], text)
            .ok_or("it is helped, contradicted or unhelpful")
    }
}

/// The reports on one engram. It is stored in the ledger when the engram changes domain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The latest reports, oldest first.
    recent: Vec<Report>,
    /// The number of reports of help that have dropped out of `recent`.
    helped_before: u32,
    /// The number of contradictions that have dropped out of `recent`.
    contradicted_before: u32,
    /// While the engram is weakened, this holds the sessions in which it has helped since.
    weakened: Option<BTreeSet<u32>>,
}

impl Tally {
    /// Adds a report, and returns whether it changed anything.
    ///
    /// A session's later verdict on the same query takes the place of its earlier one.
    pub fn report(&mut self, session: &str, query: &str, day: Date, verdict: Verdict) -> bool {
        let report = Report {
            session: short_hash(session),
            query: short_hash(query),
            day,
            verdict,
        };
        let from_session = self
            .recent
            .iter()
            .filter(|earlier| earlier.session == report.session)
            .count();
        let earlier = self
            .recent
            .iter_mut()
            .find(|earlier| earlier.session == report.session && earlier.query == report.query);
        match earlier {
            Some(earlier) if earlier.verdict == verdict => return false,
            Some(earlier) => *earlier = report,
            None if from_session >= MAX_REPORTS_PER_SESSION => return false,
            None => self.recent.push(report),
        }

        if verdict == Verdict::Helped
            && let Some(helped_sessions) = &mut self.weakened
        {
            helped_sessions.insert(report.session);
            if helped_sessions.len() >= RECOVERY_SESSIONS {
                self.weakened = None;
            }
        }
        if self.recent.len() > MAX_RECENT_REPORTS {
            match self.recent.remove(0).verdict {
                Verdict::Helped => self.helped_before += 1,
                Verdict::Contradicted => self.contradicted_before += 1,
                Verdict::Unhelpful => {}
            }
        }
        true
    }

    /// Returns how many sessions gave `verdict` on a day for which `counts` is true.
    pub fn sessions(&self, verdict: Verdict, counts: impl Fn(Date) -> bool) -> usize {
        let sessions: BTreeSet<_> = self
            .reports_of(verdict)
            .filter(|report| counts(report.day))
            .map(|report| report.session)
            .collect();
        sessions.len()
    }

    /// Returns the engram's strength on the day `today`.
    pub fn strength(&self, today: Date) -> Strength {
        let helped = self.helped_before + self.reports_of(Verdict::Helped).count() as u32;
        let contradicted =
            self.contradicted_before + self.reports_of(Verdict::Contradicted).count() as u32;
        let weight_for = PRIOR_REPORTS + helped as f32;
        let weight_against = PRIOR_REPORTS + CONTRADICTION_WEIGHT * contradicted as f32;
        let confidence = weight_for / (weight_for + weight_against);

        let mut recent_help = 0.0;
        for report in self.reports_of(Verdict::Helped) {
            let age = today.days_since(report.day).max(0) as f32;
            recent_help += (1.0 + age).powf(-0.5);
        }

        let mut factor = 1.0;
        factor += CONFIDENCE_WEIGHT * (confidence - NEUTRAL_CONFIDENCE);
        factor += RECENT_HELP_WEIGHT * recent_help / (recent_help + RECENT_HELP_MIDPOINT);
        if self.is_weakened() {
            factor *= WEAKENED_FACTOR;
        }
        Strength {
            confidence,
            recent_help,
            helped,
            contradicted,
            weakened: self.is_weakened(),
            factor,
        }
    }

    pub(crate) fn is_weakened(&self) -> bool {
        self.weakened.is_some()
    }

    /// Starts or ends a weakening. Either way, it takes fresh reports of no help to weaken the
    /// engram again.
    pub(crate) fn set_weakened(&mut self, weakened: bool) {
        self.weakened = weakened.then(BTreeSet::new);
        self.forget(Verdict::Unhelpful);
    }

    /// Drops the recent reports with this verdict and, for contradictions, the older count too.
    pub(crate) fn forget(&mut self, verdict: Verdict) {
        self.recent.retain(|report| report.verdict != verdict);
        if verdict == Verdict::Contradicted {
            self.contradicted_before = 0;
        }
    }

    /// Puts back the contradictions of an earlier state of this tally, as its oldest reports.
    pub(crate) fn restore_contradictions(&mut self, earlier: &Self) {
        self.recent
            .splice(..0, earlier.reports_of(Verdict::Contradicted).copied());
        self.contradicted_before += earlier.contradicted_before;
    }

    fn reports_of(&self, verdict: Verdict) -> impl Iterator<Item = &Report> {
        self.recent
            .iter()
            .filter(move |report| report.verdict == verdict)
    }
}

/// One report. It is stored as an array of its fields, which the derived `Deserialize` reads too.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
struct Report {
    session: u32,
    query: u32,
    day: Date,
    verdict: Verdict,
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.session, self.query, self.day, self.verdict).serialize(serializer)
    }
}

/// Returns the first 32 bits of the checksum of `text`, which keep a stored report small.
fn short_hash(text: &str) -> u32 {
    const HEX_DIGITS: usize = 8;
    let checksum = Checksum::of(text).to_string();
    u32::from_str_radix(&checksum[..HEX_DIGITS], 16).unwrap_or_default()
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
