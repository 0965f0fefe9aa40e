//! Reads the learning settings of a domain's manifest.

use engram_model::{
    Checksum, Manifest, Summary, Value,
    text::{excerpt, fold},
};

use crate::{gate::Gate, names::parse_variant};

const DEFAULT_TYPES: &[&str] = &["decision", "research", "framework", "playbook", "client"];
const DEFAULT_REVIEW_TYPES: &[&str] = &["decision", "client"];
const REVIEW_SALIENCE: NumberSetting = NumberSetting {
    key: "learn_review_salience",
    default: 8.0,
    max: 10.0,
};
const REVIEWS_PER_DAY: NumberSetting = NumberSetting {
    key: "learn_reviews_per_day",
    default: 5.0,
    max: 1000.0,
};
const CANARY_SHARE: NumberSetting = NumberSetting {
    key: "learn_canary",
    default: 0.2,
    max: 1.0,
};
/// How many characters of an unknown name a problem repeats.
const SHOWN_NAME_CHARS: usize = 40;

/// A domain's learning settings, with the defaults filled in.
#[derive(Clone, Debug)]
pub struct Policy {
    /// The processes that are switched on.
    pub processes: Vec<Process>,
    /// The types of engram that feedback applies to.
    pub types: Vec<String>,
    /// The types of engram that are reviewed.
    review_types: Vec<String>,
    /// An engram of any type is reviewed if its salience is at least this.
    review_salience: f32,
    pub(crate) reviews_per_day: usize,
    pub(crate) gate: Gate,
    /// The share of promotions or demotions above which the canary trips.
    pub(crate) canary: f32,
    /// A message for each setting that can't be read. Its default stands in for it.
    pub problems: Vec<String>,
}

/// One of the ways in which a domain learns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Process {
    /// Reports on engrams affect their ranking.
    Feedback,
    /// Important engrams come up for spaced review.
    Review,
    /// Recurring lessons are promoted, and unhelpful engrams are demoted.
    Consolidation,
    /// Like corrections of drafts give house rules.
    Corrections,
}

impl Process {
    const ALL: [Self; 4] = [
        Self::Feedback,
        Self::Review,
        Self::Consolidation,
        Self::Corrections,
    ];
}

impl Policy {
    /// Returns the policy that `manifest` sets.
    pub fn of(manifest: &Manifest) -> Self {
        let mut reader = Reader {
            manifest,
            problems: Vec::new(),
        };
        Self {
            processes: reader.processes(),
            gate: reader.gate(),
            types: reader.names("learn_types", DEFAULT_TYPES),
            review_types: reader.names("learn_review_types", DEFAULT_REVIEW_TYPES),
            review_salience: reader.number(REVIEW_SALIENCE),
            reviews_per_day: reader.number(REVIEWS_PER_DAY) as usize,
            canary: reader.number(CANARY_SHARE),
            problems: reader.problems,
        }
    }

    /// Returns whether `learn` is set to anything but off, even to something that can't be read.
    pub fn is_wanted(&self) -> bool {
        !self.processes.is_empty()
            || self
                .problems
                .iter()
                .any(|problem| problem.starts_with("learn:"))
    }

    /// Returns a checksum by which a pass can tell that the settings have changed.
    ///
    /// It covers the `Debug` form, so renaming a field costs each domain one needless pass.
    pub fn checksum(&self) -> Checksum {
        Checksum::of(format!("{self:?}"))
    }

    /// Returns whether `process` is switched on.
    pub fn has(&self, process: Process) -> bool {
        self.processes.contains(&process)
    }

    /// Returns whether feedback applies to this engram.
    pub fn takes_feedback(&self, summary: &Summary) -> bool {
        self.has(Process::Feedback) && has_type_among(summary, &self.types)
    }

    /// Returns whether this engram's type or salience makes it worth reviewing.
    pub fn is_high_stakes(&self, summary: &Summary) -> bool {
        has_type_among(summary, &self.review_types)
            || summary
                .salience
                .is_some_and(|salience| salience >= self.review_salience)
    }
}

/// Returns the types that take feedback in a domain that starts to learn. A manifest that lists
/// none keeps the narrower default.
pub fn starter_types() -> impl Iterator<Item = &'static str> {
    ["engram", "lesson"]
        .into_iter()
        .chain(DEFAULT_TYPES.iter().copied())
}

fn has_type_among(summary: &Summary, types: &[String]) -> bool {
    summary
        .kind
        .as_ref()
        .is_some_and(|kind| types.contains(&fold(kind)))
}

/// A setting that is a number from 0 to `max`.
struct NumberSetting {
    key: &'static str,
    default: f32,
    max: f32,
}

/// Reads settings, and collects a message for each that makes no sense.
struct Reader<'a> {
    manifest: &'a Manifest,
    problems: Vec<String>,
}

impl Reader<'_> {
    fn value(&self, key: &str) -> Option<&Value> {
        let value = &self.manifest.source().field(key)?.value;
        (*value != Value::Null).then_some(value)
    }

    /// Reads folded names from a list, or from one text with commas.
    fn names(&self, key: &str, default: &[&str]) -> Vec<String> {
        let texts = match self.value(key) {
            Some(value) => value.scalars(),
            None => default.to_vec(),
        };
        texts
            .iter()
            .flat_map(|text| text.split(','))
            .map(|name| fold(name.trim()))
            .filter(|name| !name.is_empty())
            .collect()
    }

    fn processes(&mut self) -> Vec<Process> {
        let mut processes = Vec::new();
        for name in self.names("learn", &[]) {
            if let Some(process) = parse_variant(&Process::ALL, &name) {
                processes.push(process);
            } else if matches!(name.as_str(), "on" | "true" | "yes") {
                processes.extend(Process::ALL);
            } else if !matches!(name.as_str(), "off" | "false" | "no") {
                self.problems.push(format!(
                    "learn: `{}` is unknown; \
                     write on, or any of feedback, review, consolidation and corrections",
                    excerpt(&name, SHOWN_NAME_CHARS)
                ));
            }
        }
        if matches!(self.value("learn"), Some(Value::Map(_))) {
            self.problems
                .push("learn: write on, or a list such as [feedback, review]".into());
        }
        processes
    }

    fn gate(&mut self) -> Gate {
        match Gate::parse(self.value("learn_gate"), self.value("learn_weights")) {
            Ok(gate) => gate,
            Err(problem) => {
                self.problems.push(problem);
                Gate::default()
            }
        }
    }

    fn number(&mut self, setting: NumberSetting) -> f32 {
        let NumberSetting { key, default, max } = setting;
        let Some(value) = self.value(key) else {
            return default;
        };
        if let Some(text) = value.as_str()
            && let Ok(number) = text.trim().parse()
            && (0.0..=max).contains(&number)
        {
            return number;
        }
        self.problems
            .push(format!("{key}: write a number from 0 to {max}"));
        default
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, policy, summary};

    #[test]
    fn on_switches_on_all_four_processes() {
        assert_eq!(policy("learn: on").processes, Process::ALL);
    }

    #[test]
    fn a_list_switches_on_only_its_processes() {
        assert_eq!(
            policy("learn: [Feedback, review]").processes,
            [Process::Feedback, Process::Review]
        );
    }

    #[test]
    fn learning_is_wanted_unless_it_is_off_or_absent() {
        assert!(!policy("learn: off").is_wanted());
        assert!(!policy("name: ops").is_wanted());
        assert!(policy("learn: feedbak").is_wanted());
    }

    #[test]
    fn a_number_out_of_range_is_reported_and_its_default_stands_in() {
        let policy = policy("learn_canary: 2");
        assert_eq!(
            policy.problems,
            ["learn_canary: write a number from 0 to 1"]
        );
        assert_close(policy.canary, 0.2);
    }

    #[test]
    fn feedback_applies_only_to_the_listed_types() {
        let plain = summary("a.md", "type: engram");
        assert!(policy("learn: on").takes_feedback(&summary("a.md", "type: Playbook")));
        assert!(!policy("learn: on").takes_feedback(&plain));
        assert!(policy("learn: on\nlearn_types: engram").takes_feedback(&plain));
    }
}
