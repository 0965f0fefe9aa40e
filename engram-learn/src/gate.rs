//! The function that decides whether a candidate is promoted.

use engram_model::{Value, text::fold};
use serde::Serialize;

const NAMES: [&str; 5] = ["recurrence", "days", "sessions", "importance", "certainty"];
const WEIGHTS: [f32; 5] = [0.2, 0.3, 0.2, 0.15, 0.15];
/// Under "k of n", a signal holds from this value on.
const HOLDS: f32 = 0.75;

#[derive(Clone, Debug)]
pub(crate) struct Gate {
    weights: [f32; 5],
    threshold: f32,
    /// Each weighted signal adds 1 if it holds, and nothing otherwise.
    counts: bool,
}

/// What the gate made of a candidate.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Judgment {
    /// Whether the score reached the threshold.
    pub passed: bool,
    /// The sum of what the signals add.
    pub score: f32,
    /// What it takes to pass.
    pub threshold: f32,
    /// Signal by signal.
    pub signals: Vec<GateSignal>,
}

/// One signal of a [`Judgment`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GateSignal {
    /// `recurrence`, `days`, `sessions`, `importance` or `certainty`.
    pub name: &'static str,
    /// The count, or the estimate from 0 to 1.
    pub measure: f32,
    /// What it adds to the score.
    pub adds: f32,
}

impl Default for Gate {
    fn default() -> Self {
        Self {
            weights: WEIGHTS,
            threshold: 0.6,
            counts: false,
        }
    }
}

impl Gate {
    /// `gate` is a threshold, `3 of 5`, or `2 of days, sessions, importance`.
    pub(crate) fn parse(gate: Option<&Value>, weights: Option<&Value>) -> Result<Self, String> {
        let index = |name: &str| NAMES.iter().position(|known| *known == fold(name.trim()));
        let number = |text: &str| {
            text.trim()
                .parse()
                .ok()
                .filter(|n: &f32| n.is_finite() && *n >= 0.0)
        };
        let weigh = |mut own: Self, value: &Value| {
            let Value::Map(entries) = value else {
                return None;
            };
            for (name, weight) in entries {
                own.weights[index(name)?] = number(weight.as_str()?)?;
            }
            Some(own)
        };
        let own = weights.map_or(Some(Self::default()), |value| weigh(Self::default(), value));
        let own = own.ok_or(format!(
            "learn_weights: give a number to any of {}",
            NAMES.join(", ")
        ))?;
        let read = |value: &Value| {
            let text = fold(value.as_str()?);
            let Some((k, n)) = text.trim_start_matches("any ").split_once(" of ") else {
                return Some(Self {
                    threshold: number(&text)?,
                    ..own
                });
            };
            let mut weights = [if n.trim() == "5" { 1.0 } else { 0.0 }; 5];
            for name in n.split(',').filter(|_| n.trim() != "5") {
                weights[index(name)?] = 1.0;
            }
            let threshold = number(k).filter(|k| (1.0..=weights.iter().sum()).contains(k))?;
            Some(Self {
                weights,
                threshold,
                counts: true,
            })
        };
        let advice = "learn_gate: write a threshold such as 0.6, or `3 of 5`, or `2 of days, sessions, importance`";
        gate.map_or(Some(own.clone()), read).ok_or(advice.into())
    }

    /// A count is worth nothing at one and everything from three on.
    pub(crate) fn judge(&self, measures: [f32; 5]) -> Judgment {
        let signal = |at: usize| {
            let measure = measures[at];
            let value = if at < 3 {
                (measure - 1.0) / 2.0
            } else {
                measure
            }
            .clamp(0.0, 1.0);
            let value = if self.counts {
                f32::from(value >= HOLDS)
            } else {
                value
            };
            GateSignal {
                name: NAMES[at],
                measure,
                adds: value * self.weights[at],
            }
        };
        let signals: Vec<_> = (0..5).map(signal).collect();
        let score = signals.iter().map(|signal| signal.adds).sum::<f32>();
        Judgment {
            passed: score + 1e-5 >= self.threshold,
            score,
            threshold: self.threshold,
            signals,
        }
    }
}

impl std::fmt::Display for Judgment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let each = self
            .signals
            .iter()
            .map(|own| format!("{} {} (+{:.2})", own.name, own.measure, own.adds));
        let each = each.collect::<Vec<_>>().join(", ");
        write!(f, "{:.2} against {:.2}: {each}", self.score, self.threshold)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, policy};

    /// Judges a candidate that has `count` citations, days and sessions.
    fn judge(settings: &str, count: usize, importance: f32) -> Judgment {
        let count = count as f32;
        policy(settings)
            .gate
            .judge([count, count, count, importance, 0.5])
    }

    #[test]
    fn a_count_is_worth_nothing_at_one_and_everything_from_three() {
        for (count, score) in [(1, 0.15), (2, 0.5), (3, 0.85), (9, 0.85)] {
            assert_close(judge("learn: on", count, 0.5).score, score);
        }
    }

    #[test]
    fn the_default_gate_wants_three_sightings() {
        assert!(!judge("learn: on", 2, 0.5).passed);
        assert!(judge("learn: on", 3, 0.5).passed);
    }

    #[test]
    fn a_score_equal_to_the_threshold_passes() {
        assert!(judge("learn_gate: 0.5", 2, 0.5).passed);
    }

    #[test]
    fn a_weight_replaces_only_its_own_default() {
        let judgment = judge("learn_weights: { importance: 0.4 }", 1, 1.0);
        assert_close(judgment.score, 0.4 + 0.075);
    }

    #[test]
    fn three_of_five_counts_the_signals_that_hold() {
        assert_close(judge("learn_gate: 3 of 5", 3, 0.74).score, 3.0);
        assert_close(judge("learn_gate: 3 of 5", 3, 0.75).score, 4.0);
    }

    #[test]
    fn a_list_of_signals_leaves_the_others_out() {
        let judgment = judge("learn_gate: 2 of days, importance", 3, 0.5);
        assert_close(judgment.score, 1.0);
        assert!(!judgment.passed);
    }

    #[test]
    fn a_gate_that_makes_no_sense_is_refused() {
        for text in ["6 of 5", "0 of 5", "1 of luck", "-1", "high"] {
            assert!(Gate::parse(Some(&text.into()), None).is_err(), "{text}");
        }
    }
}
