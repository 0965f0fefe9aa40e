use std::{path::PathBuf, time::Instant};

use clap::Args;
use engram_loop::{Config, Date, Hit, Memory, Search, SearchMode};
use serde::{Deserialize, Serialize};

use crate::{Outcome, median, read, read_json_lines};

#[derive(Args)]
pub(crate) struct Rank {
    /// The folder of notes
    notes: PathBuf,
    /// JSON lines of {"query", "relevant": [paths], "as_of"}; with nothing relevant, silence is right
    queries: PathBuf,
    /// The rows to measure: bm25 (the baseline), text, semantic, hybrid, rerank, hook-text, hook
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "bm25,text,semantic,hybrid,rerank,hook-text,hook"
    )]
    modes: Vec<String>,
    /// Further prompts, one a line, that the hook should answer with silence
    #[arg(long)]
    unrelated: Option<PathBuf>,
    /// Keep index and vectors here, for the next run
    #[arg(long)]
    home: Option<PathBuf>,
    /// The embedder, as embedding.model takes it
    #[arg(long)]
    model: Option<String>,
    /// The date to reason from
    #[arg(long)]
    today: Option<Date>,
    /// Fail if a ranking row has a lower nDCG@10, or a hook row less silence
    #[arg(long)]
    at_least: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Question {
    pub(crate) query: String,
    pub(crate) relevant: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) as_of: Option<String>,
}

impl Rank {
    pub(crate) fn run(self) -> Outcome {
        let scratch = tempfile::tempdir()?;
        let mut options =
            crate::options(&self.notes, self.home.as_deref().unwrap_or(scratch.path()))?;
        options.today = self.today;
        Config::update(&options.home, false, |config| {
            config.set("embedding.model", self.model.as_deref().unwrap_or_default())
        })?;
        let memory = Memory::open(options)?;
        let (questions, mut unanswerable): (Vec<Question>, Vec<_>) =
            read_json_lines::<Question>(&self.queries)?
                .into_iter()
                .partition(|q| !q.relevant.is_empty());
        if let Some(path) = questions
            .iter()
            .flat_map(|question| &question.relevant)
            .find(|path| !self.notes.join(path).exists())
        {
            return Err(format!(
                "{path} is named as relevant, and is not in {}",
                self.notes.display()
            )
            .into());
        }
        let unrelated = self
            .unrelated
            .as_deref()
            .map(read)
            .transpose()?
            .unwrap_or_default();
        unanswerable.extend(unrelated.lines().map(|line| Question {
            query: line.into(),
            relevant: Vec::new(),
            as_of: None,
        }));
        let status = memory.sync(
            &[],
            self.modes
                .iter()
                .all(|mode| mode == "bm25" || mode.ends_with("text")),
        )?;
        println!(
            "{} notes, {} questions, {} with no answer\n",
            status.domains[0].engrams,
            questions.len(),
            unanswerable.len()
        );
        println!(
            "| mode | recall@5 | nDCG@10 | MRR | offered | silent | median ms |\n|---|---|---|---|---|---|---|"
        );
        for mode in &self.modes {
            let score = if mode.starts_with("hook") {
                hook(&memory, mode, &questions, &unanswerable)?
            } else {
                rank(&memory, mode, &questions)?
            };
            if let Some(least) = self.at_least.filter(|&least| score < least) {
                return Err(format!("{mode} scores {score:.3}, below {least}").into());
            }
        }
        Ok(())
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn rank(memory: &Memory, mode: &str, questions: &[Question]) -> Outcome<f64> {
    let [mut recalls, mut gains, mut reciprocals, mut times] = [const { Vec::new() }; 4];
    for question in questions {
        let mut search = Search::new(&question.query);
        search.as_of = question.as_of.as_deref().map(str::parse).transpose()?;
        match mode {
            "bm25" => (search.mode, search.limit, search.explain) = (SearchMode::Text, 200, true),
            "text" => search.mode = SearchMode::Text,
            "semantic" => search.mode = SearchMode::Semantic,
            "hybrid" | "rerank" => search.rerank = mode == "rerank",
            other => return Err(format!("there is no mode {other}; see --help").into()),
        }
        let started = Instant::now();
        let mut found = memory.search(&search)?;
        times.push(started.elapsed().as_secs_f64() * 1e3);
        if found.mode != search.mode
            || found
                .notices
                .iter()
                .any(|notice| notice.starts_with("not reranked"))
        {
            return Err(
                format!("{mode} could not be measured: {}", found.notices.join("; ")).into(),
            );
        }
        let whole_note = |hit: &Hit| hit.explain.map_or(0.0, |signals| signals.note);
        found
            .hits
            .sort_by(|a, b| whole_note(b).total_cmp(&whole_note(a)));
        let ranks: Vec<_> = (1..=10)
            .zip(&found.hits)
            .filter(|(_, hit)| question.relevant.contains(&hit.path))
            .map(|(rank, _)| rank)
            .collect();
        let gain = |rank: usize| 1.0 / (rank as f64 + 1.0).log2();
        recalls.push(
            ranks.iter().filter(|&&rank| rank <= 5).count() as f64 / question.relevant.len() as f64,
        );
        gains.push(
            ranks.iter().map(|&rank| gain(rank)).sum::<f64>()
                / (1..=question.relevant.len().min(10)).map(gain).sum::<f64>(),
        );
        reciprocals.push(ranks.first().map_or(0.0, |&rank| 1.0 / rank as f64));
    }
    println!(
        "| {mode} | {:.3} | {:.3} | {:.3} | | | {:.1} |",
        mean(&recalls),
        mean(&gains),
        mean(&reciprocals),
        median(times)
    );
    Ok(mean(&gains))
}

/// How often a right note is among those offered, and how often nothing is offered when nothing fits.
fn hook(
    memory: &Memory,
    mode: &str,
    questions: &[Question],
    unanswerable: &[Question],
) -> Outcome<f64> {
    let mut times = Vec::new();
    let mut share = |questions: &[Question]| -> Outcome<f64> {
        let mut right = Vec::new();
        for question in questions.iter().filter(|question| question.as_of.is_none()) {
            let started = Instant::now();
            let hits = memory
                .recall(
                    &question.query,
                    if mode == "hook" {
                        SearchMode::Hybrid
                    } else {
                        SearchMode::Text
                    },
                )?
                .hits;
            times.push(started.elapsed().as_secs_f64() * 1e3);
            right.push(f64::from(
                hits.iter().any(|hit| question.relevant.contains(&hit.path))
                    || (hits.is_empty() && question.relevant.is_empty()),
            ));
        }
        Ok(mean(&right))
    };
    let (offered, silent) = (share(questions)?, share(unanswerable)?);
    println!(
        "| {mode} | | | | {offered:.3} | {} | {:.1} |",
        if silent.is_nan() {
            String::new()
        } else {
            format!("{silent:.3}")
        },
        median(times)
    );
    Ok(silent)
}
