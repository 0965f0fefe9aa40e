//! Reads `HYPOTHESES.md`, and gives the bullets that are appended to it.
//!
//! ```text
//! - H1 stated 2026-06-01: The export is slow because of the missing index
//!   - Test: Add the index on staging, and time the export
//! - H1 falsified 2026-06-02: With the index it still takes 41 s
//! ```

use std::collections::{HashMap, VecDeque};

use engram_model::{
    Date, Engram,
    text::{excerpt, fold, squeeze},
};

/// The path of the file within a domain.
pub const HYPOTHESES_PATH: &str = "HYPOTHESES.md";
/// How many characters of a text an error repeats.
const SHOWN_CHARS: usize = 200;

/// The hypotheses of a domain, in the order in which they were stated.
#[derive(Debug, Default)]
pub struct Hypotheses(pub Vec<Hypothesis>);

/// Something that an agent believes and has yet to test, or has tested.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hypothesis {
    /// The number in its id, which is written `H1`.
    pub number: u32,
    /// The line on which it is stated.
    pub line: usize,
    /// The day on which it was stated. One that was typed by hand may give none.
    pub day: Option<Date>,
    /// What is believed.
    pub claim: String,
    /// How it will be tested.
    pub test: String,
    /// "confirmed" or "falsified" and then the evidence, once it is closed.
    pub conclusion: Option<String>,
}

impl Hypotheses {
    /// Reads the file. A bullet of another form is passed over.
    pub fn read(file: &Engram) -> Self {
        let mut all: Vec<Hypothesis> = Vec::new();
        // Two branches can each add an H3, and a merge keeps both.
        let mut open: HashMap<u32, VecDeque<usize>> = HashMap::new();
        for (span, bullet) in file.bullets() {
            let Some((head, text)) = bullet.split_once(':') else {
                continue;
            };
            let text = squeeze(text.trim_start_matches('*'));
            let head = fold(&head.replace(['*', '`', ',', '(', ')'], " "));
            match Vec::from_iter(head.split_whitespace())[..] {
                ["test"] => {
                    if let Some(last) = all.last_mut().filter(|last| last.test.is_empty()) {
                        last.test = text;
                    }
                }
                [id, verdict @ ("confirmed" | "falsified"), ..] => {
                    let waiting = number_in(id).and_then(|number| open.get_mut(&number));
                    if let Some(position) = waiting.and_then(VecDeque::pop_front) {
                        all[position].conclusion = Some(format!("{verdict}: {text}"));
                    }
                }
                [id, ref rest @ ..] if id.starts_with('h') => {
                    let day = rest
                        .strip_prefix(&["stated"])
                        .unwrap_or(rest)
                        .join(" ")
                        .parse()
                        .ok();
                    if let Some(number) = number_in(id) {
                        open.entry(number).or_default().push_back(all.len());
                        all.push(Hypothesis {
                            number,
                            line: file.lines().line_of(span.start),
                            day,
                            claim: text,
                            test: String::new(),
                            conclusion: None,
                        });
                    }
                }
                _ => {}
            }
        }
        Self(all)
    }

    /// Returns those that are neither confirmed nor falsified.
    pub fn open(&self) -> impl Iterator<Item = &Hypothesis> {
        self.0.iter().filter(|known| known.conclusion.is_none())
    }

    /// Returns the bullets that state a hypothesis. One that is known already is refused, with what
    /// became of it, unless it is closed and is to be tested in another way.
    pub fn statement(&self, claim: &str, test: &str, today: Date) -> Result<String, String> {
        let claim = squeeze(claim);
        let test = squeeze(test);
        if claim.is_empty() || test.is_empty() {
            return Err(
                "give a new hypothesis with its test, or an open one with the evidence that \
                        confirmed or falsified it"
                    .into(),
            );
        }
        let is_repeat = |known: &&Hypothesis| {
            fold(&known.claim) == fold(&claim)
                && (known.conclusion.is_none() || fold(&known.test) == fold(&test))
        };
        if let Some(known) = self.0.iter().find(is_repeat) {
            let standing = excerpt(known.conclusion.as_deref().unwrap_or("open"), SHOWN_CHARS);
            return Err(format!(
                "that is H{} already, which is {standing}",
                known.number
            ));
        }
        let last = self.0.iter().map(|known| known.number).max().unwrap_or(0);
        let number = last.saturating_add(1);
        Ok(format!(
            "- H{number} stated {today}: {claim}\n  - Test: {test}"
        ))
    }

    /// Returns the bullet that closes the open hypothesis with this id or claim.
    pub fn conclusion(
        &self,
        name: &str,
        is_confirmed: bool,
        evidence: &str,
        today: Date,
    ) -> Result<String, String> {
        let name = fold(name.trim());
        let is_meant =
            |open: &&Hypothesis| number_in(&name) == Some(open.number) || fold(&open.claim) == name;
        let Some(open) = self.open().find(is_meant) else {
            let name = excerpt(&name, SHOWN_CHARS);
            return Err(format!(
                "`{name}` is no open hypothesis; give an id that `wake` lists, such as H1"
            ));
        };
        let evidence = squeeze(evidence);
        if evidence.is_empty() {
            return Err("a hypothesis is closed with evidence; say what was seen".into());
        }
        let verdict = if is_confirmed {
            "confirmed"
        } else {
            "falsified"
        };
        Ok(format!("- H{} {verdict} {today}: {evidence}", open.number))
    }
}

fn number_in(id: &str) -> Option<u32> {
    id.strip_prefix('h').unwrap_or(id).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::day;

    fn read(text: &str) -> Hypotheses {
        Hypotheses::read(&Engram::parse(HYPOTHESES_PATH, text.as_bytes()))
    }

    #[test]
    fn a_falsified_hypothesis_is_closed_and_is_not_tested_alike_again() {
        let stated = read("")
            .statement("It is the index", "Time it", day(0))
            .unwrap();
        assert_eq!(read(&stated).0[0].test, "Time it");

        let closed = read(&stated)
            .conclusion("H1", false, "Still 41 s", day(1))
            .unwrap();

        let hypotheses = read(&format!("{stated}\n{closed}"));
        assert_eq!(hypotheses.open().count(), 0);
        let refusal = hypotheses.statement("it is the index", "time it", day(2));
        assert_eq!(
            refusal.unwrap_err(),
            "that is H1 already, which is falsified: Still 41 s"
        );
    }

    #[test]
    fn of_two_with_one_id_the_earlier_is_closed_first() {
        let hypotheses =
            read("* **H3** stated 1 June 2026: Ours\r\n* H3: Theirs\r\n* h3 Confirmed: Yes\r\n");

        assert_eq!(
            Vec::from_iter(hypotheses.open().map(|open| &open.claim)),
            ["Theirs"]
        );
    }
}
