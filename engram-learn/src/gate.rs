//! The gate, which scores a candidate and decides whether it is promoted.

use std::fmt;

use engram_model::{Value, text::fold};
use serde::Serialize;

const SIGNAL_COUNT: usize = 5;
/// The names of the signals, in the order of a gate's weights.
const SIGNAL_NAMES: [&str; SIGNAL_COUNT] =
    ["recurrence", "days", "sessions", "importance", "certainty"];
const DEFAULT_WEIGHTS: [f32; SIGNAL_COUNT] = [0.2, 0.3, 0.2, 0.15, 0.15];
const DEFAULT_THRESHOLD: f32 = 0.6;
/// A count has its full value from here on. A count of one has none.
const FULL_COUNT: f32 = 3.0;
/// In a gate such as `3 of 5`, a signal holds if its value is at least this.
const HOLDS_FROM: f32 = 0.75;
/// Lets a score pass that is below the threshold only through rounding.
const ROUNDING_TOLERANCE: f32 = 1e-5;

const GATE_ADVICE: &str = "learn_gate: write a threshold such as 0.6, or `3 of 5`, \
                           or `2 of days, sessions, importance`";

/// A weighted sum of signals, and the threshold that it must reach.
///
/// Its `Debug` form is part of a policy's checksum.
#[derive(Clone, Debug)]
pub(crate) struct Gate {
    weights: [f32; SIGNAL_COUNT],
    threshold: f32,
    /// Whether the gate counts the signals that hold, rather than adding up their values.
    counts: bool,
}

/// What the gate is told about a candidate.
pub(crate) struct Measures {
    pub(crate) citations: usize,
    pub(crate) days: usize,
    pub(crate) sessions: usize,
    pub(crate) importance: f32,
    pub(crate) certainty: f32,
}

/// What the gate made of a candidate.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Judgment {
    /// Whether the score reached the threshold.
    pub passed: bool,
    /// The sum of what the signals add.
    pub score: f32,
    /// The score that it takes to pass.
    pub threshold: f32,
    /// What each signal measured and added.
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
            weights: DEFAULT_WEIGHTS,
            threshold: DEFAULT_THRESHOLD,
            counts: false,
        }
    }
}

impl Gate {
    /// Reads the settings `learn_gate` and `learn_weights`, or returns advice on writing them.
    pub(crate) fn parse(gate: Option<&Value>, weights: Option<&Value>) -> Result<Self, String> {
        let mut parsed = Self::default();
        if let Some(weights) = weights {
            let Some(weights) = parse_weights(weights) else {
                let names = SIGNAL_NAMES.join(", ");
                return Err(format!("learn_weights: give a number to any of {names}"));
            };
            parsed.weights = weights;
        }
        if let Some(gate) = gate {
            let text = fold(gate.as_str().ok_or(GATE_ADVICE)?);
            match text.trim_start_matches("any ").split_once(" of ") {
                Some((needed, signals)) => {
                    parsed = Self::counting(needed, signals).ok_or(GATE_ADVICE)?
                }
                None => parsed.threshold = parse_number(&text).ok_or(GATE_ADVICE)?,
            }
        }
        Ok(parsed)
    }

    /// Reads the two halves of `3 of 5` or of `2 of days, sessions, importance`.
    fn counting(needed: &str, signals: &str) -> Option<Self> {
        let mut weights = [0.0; SIGNAL_COUNT];
        if signals.trim() == SIGNAL_COUNT.to_string() {
            weights.fill(1.0);
        } else {
            for name in signals.split(',') {
                weights[signal_index(name)?] = 1.0;
            }
        }
        let threshold = parse_number(needed)?;
        let available: f32 = weights.iter().sum();
        if !(1.0..=available).contains(&threshold) {
            return None;
        }
        Some(Self {
            weights,
            threshold,
            counts: true,
        })
    }

    /// Scores a candidate.
    pub(crate) fn judge(&self, measures: Measures) -> Judgment {
        let readings = [
            Reading::count(measures.citations),
            Reading::count(measures.days),
            Reading::count(measures.sessions),
            Reading::estimate(measures.importance),
            Reading::estimate(measures.certainty),
        ];
        let mut signals = Vec::new();
        for (index, reading) in readings.iter().enumerate() {
            let mut value = reading.value.clamp(0.0, 1.0);
            if self.counts {
                value = if value >= HOLDS_FROM { 1.0 } else { 0.0 };
            }
            signals.push(GateSignal {
                name: SIGNAL_NAMES[index],
                measure: reading.measure,
                adds: value * self.weights[index],
            });
        }
        let score: f32 = signals.iter().map(|signal| signal.adds).sum();
        Judgment {
            passed: score + ROUNDING_TOLERANCE >= self.threshold,
            score,
            threshold: self.threshold,
            signals,
        }
    }
}

/// A signal's measure, and its value on a scale where 0 is worth nothing and 1 everything.
struct Reading {
    measure: f32,
    value: f32,
}

impl Reading {
    fn count(count: usize) -> Self {
        let measure = count as f32;
        Self {
            measure,
            value: (measure - 1.0) / (FULL_COUNT - 1.0),
        }
    }

    fn estimate(measure: f32) -> Self {
        Self {
            measure,
            value: measure,
        }
    }
}

/// Reads a map from signal names to weights. A signal that it leaves out keeps its default.
fn parse_weights(value: &Value) -> Option<[f32; SIGNAL_COUNT]> {
    let Value::Map(entries) = value else {
        return None;
    };
    let mut weights = DEFAULT_WEIGHTS;
    for (name, weight) in entries {
        weights[signal_index(name)?] = parse_number(weight.as_str()?)?;
    }
    Some(weights)
}

fn signal_index(name: &str) -> Option<usize> {
    let name = fold(name.trim());
    SIGNAL_NAMES.iter().position(|known| *known == name)
}

/// Reads a finite number that is not negative.
fn parse_number(text: &str) -> Option<f32> {
    let number: f32 = text.trim().parse().ok()?;
    (number.is_finite() && number >= 0.0).then_some(number)
}

impl fmt::Display for Judgment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signals: Vec<_> = self
            .signals
            .iter()
            .map(|signal| format!("{} {} (+{:.2})", signal.name, signal.measure, signal.adds))
            .collect();
        write!(
            f,
            "{:.2} against {:.2}: {}",
            self.score,
            self.threshold,
            signals.join(", ")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, policy};

    /// Judges a candidate that has `count` citations, days and sessions.
    fn judge(settings: &str, count: usize, importance: f32) -> Judgment {
        policy(settings).gate.judge(Measures {
            citations: count,
            days: count,
            sessions: count,
            importance,
            certainty: 0.5,
        })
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
