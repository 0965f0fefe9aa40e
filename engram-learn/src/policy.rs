//! A manifest's learning settings.

use engram_model::{
    Manifest, Summary, Value,
    text::{excerpt, fold},
};

use crate::gate::Gate;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Process {
    Feedback,
    Review,
    Consolidation,
    Corrections,
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Policy {
    pub processes: Vec<Process>,
    /// The types that feedback applies to.
    pub types: Vec<String>,
    pub(crate) review_types: Vec<String>,
    pub(crate) review_salience: f32,
    pub(crate) reviews_per_day: usize,
    pub(crate) gate: Gate,
    pub(crate) canary: f32,
    /// The settings that can't be read. Their defaults stand in.
    pub problems: Vec<String>,
}

impl Process {
    const ALL: [Self; 4] = [
        Self::Feedback,
        Self::Review,
        Self::Consolidation,
        Self::Corrections,
    ];
}

fn names(value: &Value) -> Vec<String> {
    let each = value.scalars().into_iter().flat_map(|text| text.split(','));
    each.map(|name| fold(name.trim()))
        .filter(|name| !name.is_empty())
        .collect()
}

#[doc(hidden)]
impl Policy {
    pub fn of(manifest: &Manifest) -> Self {
        let field = |key| {
            manifest
                .source()
                .field(key)
                .map(|field| &field.value)
                .filter(|v| **v != Value::Null)
        };
        let list = |key, usual: &str| names(field(key).unwrap_or(&usual.into()));
        let (mut problems, mut processes) = (Vec::new(), Vec::new());
        for name in list("learn", "") {
            match (&*name, crate::named(&Process::ALL, &name)) {
                (_, Some(process)) => processes.push(process),
                ("on" | "true" | "yes", _) => processes.extend(Process::ALL),
                ("off" | "false" | "no", _) => {}
                _ => problems.push(format!(
                    "learn: `{}` is unknown; write on, or any of feedback, review, consolidation and corrections",
                    excerpt(&name, 40)
                )),
            }
        }
        if matches!(field("learn"), Some(Value::Map(_))) {
            problems.push("learn: write on, or a list such as [feedback, review]".into());
        }
        let gate = Gate::parse(field("learn_gate"), field("learn_weights")).unwrap_or_else(|why| {
            problems.push(why);
            Gate::default()
        });
        let mut number = |key, usual: f32, most: f32| {
            let given = field(key).map_or(Some(usual), |value| value.as_str()?.trim().parse().ok());
            given
                .filter(|number| (0.0..=most).contains(number))
                .unwrap_or_else(|| {
                    problems.push(format!("{key}: write a number from 0 to {most}"));
                    usual
                })
        };
        Self {
            processes,
            types: list(
                "learn_types",
                "decision, research, framework, playbook, client",
            ),
            review_types: list("learn_review_types", "decision, client"),
            review_salience: number("learn_review_salience", 8.0, 10.0),
            reviews_per_day: number("learn_reviews_per_day", 5.0, 1000.0) as usize,
            canary: number("learn_canary", 0.2, 1.0),
            gate,
            problems,
        }
    }

    /// Whether `learn` is set to anything but off.
    pub fn is_wanted(&self) -> bool {
        !self.processes.is_empty()
            || self
                .problems
                .iter()
                .any(|problem| problem.starts_with("learn:"))
    }

    /// If it differs after an upgrade, that costs one more pass.
    pub fn checksum(&self) -> engram_model::Checksum {
        engram_model::Checksum::of(format!("{self:?}"))
    }

    pub fn has(&self, process: Process) -> bool {
        self.processes.contains(&process)
    }

    /// Whether feedback applies to this engram.
    pub fn takes(&self, summary: &Summary) -> bool {
        self.has(Process::Feedback) && is_among(summary, &self.types)
    }

    pub fn is_high_stakes(&self, summary: &Summary) -> bool {
        is_among(summary, &self.review_types)
            || summary
                .salience
                .is_some_and(|salience| salience >= self.review_salience)
    }
}

fn is_among(summary: &Summary, types: &[String]) -> bool {
    summary
        .kind
        .as_ref()
        .is_some_and(|kind| types.contains(&fold(kind)))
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
        assert!(policy("learn: on").takes(&summary("a.md", "type: Playbook")));
        assert!(!policy("learn: on").takes(&plain));
        assert!(policy("learn: on\nlearn_types: engram").takes(&plain));
    }
}
