//! The simulated domain, and the simulated people and agents who use it.

use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use engram_index::{LocalEmbedder, Model};
use engram_loop::{Date, Feedback, JournalEntry, Memory, Options, Search, Verdict};
use serde::Deserialize;

use crate::{Outcome, random::Random, setup, statistics::mean};

const MANIFEST_WITH_LEARNING: &str = "---\njournal: on\nlearn: on\n---\n";
const MANIFEST_WITHOUT_LEARNING: &str = "---\njournal: on\n---\n";
/// A user reports on one of this many top hits.
const HITS_LOOKED_AT: usize = 3;
/// One report in this many says the opposite of the truth.
const WRONG_REPORT_ODDS: usize = 5;
/// One negative report in this many says "contradicted", and the others "unhelpful".
const CONTRADICTED_ODDS: usize = 4;

/// A domain with several engrams on each topic, of which only one really helps.
pub(super) struct World {
    pub(super) root: PathBuf,
    pub(super) script: Script,
    options: Options,
    /// The path of the engram that really helps, for each topic.
    pub(super) useful_paths: Vec<String>,
}

/// The made-up material in script.json. In angles and queries, `{}` stands for the topic.
#[derive(Deserialize)]
pub(super) struct Script {
    /// Each lesson in four wordings.
    pub(super) lessons: Vec<Vec<String>>,
    pub(super) topics: Vec<String>,
    /// What the four engrams on a topic say.
    angles: Vec<String>,
    queries_with_feedback: Vec<String>,
    queries_without: Vec<String>,
    /// Drafts and their final texts. The first five are corrected alike, and the rest each in its
    /// own way.
    pub(super) corrections: Vec<[String; 2]>,
}

impl World {
    /// Writes and embeds the domain under the folder `scratch`.
    pub(super) fn new(scratch: &Path, random: &mut Random) -> Outcome<Self> {
        let script: Script = serde_json::from_str(include_str!("script.json"))?;
        let root = scratch.join("work");
        fs::create_dir(&root)?;
        fs::write(root.join("MANIFEST.md"), MANIFEST_WITH_LEARNING)?;
        let mut useful_paths = Vec::new();
        for (topic_number, topic) in script.topics.iter().enumerate() {
            let mut paths = Vec::new();
            for (angle_number, angle) in script.angles.iter().enumerate() {
                let path = format!("{topic_number}-{angle_number}.md");
                let body = angle.replace("{}", topic);
                let text =
                    format!("---\ntype: playbook\ntitle: {topic} {angle_number}\n---\n\n{body}\n");
                fs::write(root.join(&path), text)?;
                paths.push(path);
            }
            useful_paths.push(random.pick(&paths).clone());
        }

        let mut options = setup::options(&root, &scratch.join("home"))?;
        options.actor = Some("human:simulated".into());
        Memory::open(options.clone())?.sync(&[], false)?;
        // Every session opens the memory anew. Sharing one embedder loads the model only once.
        let embedder = LocalEmbedder::new(&Model::DEFAULT, &options.home.models);
        options.embedder = Some(Arc::new(embedder));
        Ok(Self {
            root,
            script,
            options,
            useful_paths,
        })
    }

    /// Opens the memory for a session with this name on this day of the simulation.
    pub(super) fn session(&self, day: usize, name: &str) -> Outcome<Memory> {
        let first_day: Date = "2026-01-01".parse()?;
        let mut options = self.options.clone();
        options.today = Some(first_day.plus_days(day as i32));
        let memory = Memory::open(options)?;
        let mut scope = memory.scope().clone();
        scope.session = Some(format!("{day}-{name}"));
        Ok(memory.narrowed(scope))
    }

    /// Has a session write `lesson` into the journal.
    pub(super) fn journal(&self, day: usize, session: &str, lesson: &str) -> Outcome {
        let memory = self.session(day, session)?;
        let mut entry = JournalEntry::new("Open the tracker and take the oldest ticket");
        entry.learned = lesson.to_owned();
        entry.session = memory.scope().session.clone();
        memory.writer().journal(None, &entry)?;
        Ok(())
    }

    /// Searches one of the first `topic_count` topics, and reports on one of the top hits.
    pub(super) fn search_and_report(
        &self,
        memory: &Memory,
        topic_count: usize,
        random: &mut Random,
    ) -> Outcome {
        let topic = random.below(topic_count);
        let template = random.pick(&self.script.queries_with_feedback);
        let query = template.replace("{}", &self.script.topics[topic]);
        let hits = memory.search(&Search::new(&query))?.hits;
        let hit = &hits[random.below(HITS_LOOKED_AT)];

        let is_useful = hit.path == self.useful_paths[topic];
        let is_mistaken = random.one_in(WRONG_REPORT_ODDS);
        let is_contradicted = random.one_in(CONTRADICTED_ODDS);
        let verdict = if is_useful != is_mistaken {
            Verdict::Helped
        } else if is_contradicted {
            Verdict::Contradicted
        } else {
            Verdict::Unhelpful
        };
        // Journal entries and promoted lessons lie in folders, and get no reports.
        if !hit.path.contains('/') {
            let mut feedback = Feedback::new(verdict);
            feedback.query = query;
            memory.learner().report(&hit.path, &feedback)?;
        }
        Ok(())
    }

    /// Returns the mean reciprocal rank of the useful engram, on queries that never gave feedback.
    pub(super) fn mean_reciprocal_rank(
        &self,
        memory: &Memory,
        topics: Range<usize>,
    ) -> Outcome<f64> {
        let mut reciprocal_ranks = Vec::new();
        for topic in topics {
            for template in &self.script.queries_without {
                let query = template.replace("{}", &self.script.topics[topic]);
                let hits = memory.search(&Search::new(query))?.hits;
                let position = hits
                    .iter()
                    .position(|hit| hit.path == self.useful_paths[topic]);
                reciprocal_ranks.push(position.map_or(0.0, |position| 1.0 / (position + 1) as f64));
            }
        }
        Ok(mean(&reciprocal_ranks))
    }

    /// Returns the result of `measure`, taken while learning is switched off.
    pub(super) fn without_learning<T>(&self, measure: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        let manifest = self.root.join("MANIFEST.md");
        fs::write(&manifest, MANIFEST_WITHOUT_LEARNING)?;
        let result = measure();
        fs::write(&manifest, MANIFEST_WITH_LEARNING)?;
        result
    }
}
