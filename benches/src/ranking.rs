//! Scores search and the prompt hook against questions whose relevant notes are known.

use std::{path::PathBuf, sync::Arc, time::Instant};

use clap::Args;
use engram_loop::{Config, Date, Hit, Memory, Search, SearchMode};
use serde::{Deserialize, Serialize};

use crate::{
    Outcome,
    files::{read_json_lines, read_text},
    setup,
    statistics::{mean, median},
    table,
};

/// How many hits recall looks at.
const RECALL_DEPTH: usize = 5;
/// How many hits nDCG and the reciprocal rank look at.
const RANKING_DEPTH: usize = 10;
/// How many hits the baseline fetches, to order them again by plain BM25 over the whole note.
const BASELINE_CANDIDATES: usize = 200;

#[derive(Args)]
pub(crate) struct Rank {
    /// The folder of notes
    notes: PathBuf,
    /// JSON lines of {"query", "relevant": [paths], "as_of"}; with nothing relevant, silence is
    /// right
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
    /// Run a known model on these instructions, such as avx2, or on candle in 32-bit floats
    #[arg(long)]
    on: Option<String>,
    /// Search only the folder that each question names, such as its own conversation of LoCoMo
    #[arg(long)]
    within_folder: bool,
    /// The date to reason from
    #[arg(long)]
    today: Option<Date>,
    /// Fail if a ranking row has a lower nDCG@10, or a hook row less silence
    #[arg(long)]
    at_least: Option<f64>,
}

/// One line of a file of queries.
#[derive(Serialize, Deserialize)]
pub(crate) struct Question {
    pub(crate) query: String,
    /// The paths of the notes that answer it.
    pub(crate) relevant: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) as_of: Option<String>,
    /// The folder that holds all that the question is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) folder: Option<String>,
}

impl Question {
    /// Returns a question that is about no particular date.
    pub(crate) fn new(query: String, relevant: Vec<String>) -> Self {
        Self {
            query,
            relevant,
            as_of: None,
            folder: None,
        }
    }
}

impl Rank {
    pub(crate) fn run(self) -> Outcome {
        let scratch = tempfile::tempdir()?;
        let home = self.home.as_deref().unwrap_or(scratch.path());
        let mut options = setup::options(&self.notes, home)?;
        options.today = self.today;
        Config::update(&options.home, false, |config| {
            config.set("embedding.model", self.model.as_deref().unwrap_or_default())
        })?;
        if self.on.is_some() {
            let embedder = setup::embedder(self.model.as_deref(), self.on.as_deref())?;
            options.embedder = Some(Arc::new(embedder));
        }
        let memory = Memory::open(options)?;
        let (unanswerable, answerable): (Vec<_>, Vec<_>) = self
            .read_questions()?
            .into_iter()
            .partition(|question| question.relevant.is_empty());

        let needs_no_vectors = |mode: &String| mode == "bm25" || mode.ends_with("text");
        let status = memory.sync(&[], self.modes.iter().all(needs_no_vectors))?;
        println!(
            "{} notes, {} questions, {} with no answer\n",
            status.domains[0].engrams,
            answerable.len(),
            unanswerable.len()
        );
        table::print_header(&[
            "mode",
            "recall@5",
            "any in 5",
            "nDCG@10",
            "MRR",
            "offered",
            "silent",
            "median ms",
        ]);
        for mode in &self.modes {
            let score = if mode.starts_with("hook") {
                score_hook(&memory, mode, &answerable, &unanswerable)?
            } else {
                score_search(&memory, mode, &answerable)?
            };
            if let Some(least) = self.at_least
                && score < least
            {
                return Err(format!("{mode} scores {score:.3}, below {least}").into());
            }
        }
        Ok(())
    }

    /// Reads the queries and the unrelated prompts, and checks that each relevant note exists.
    fn read_questions(&self) -> Outcome<Vec<Question>> {
        let mut questions: Vec<Question> = read_json_lines(&self.queries)?;
        for question in &mut questions {
            question.folder.take_if(|_| !self.within_folder);
        }
        for path in questions.iter().flat_map(|question| &question.relevant) {
            if !self.notes.join(path).exists() {
                let notes = self.notes.display();
                return Err(format!("{path} is named as relevant, and is not in {notes}").into());
            }
        }
        if let Some(path) = &self.unrelated {
            for prompt in read_text(path)?.lines() {
                questions.push(Question::new(prompt.to_owned(), Vec::new()));
            }
        }
        Ok(questions)
    }
}

/// Prints the row of a search mode, and returns its mean nDCG.
fn score_search(memory: &Memory, mode: &str, questions: &[Question]) -> Outcome<f64> {
    let mut recalls = Vec::new();
    let mut ndcgs = Vec::new();
    let mut reciprocal_ranks = Vec::new();
    let mut milliseconds = Vec::new();
    for question in questions {
        let search = search_for(question, mode)?;
        let started = Instant::now();
        let found = memory.search(&search)?;
        milliseconds.push(started.elapsed().as_secs_f64() * 1000.0);

        let skipped_rerank = found
            .notices
            .iter()
            .any(|notice| notice.starts_with("not reranked"));
        if found.mode != search.mode || skipped_rerank {
            let notices = found.notices.join("; ");
            return Err(format!("{mode} could not be measured: {notices}").into());
        }
        let mut hits = found.hits;
        if mode == "bm25" {
            let note_score = |hit: &Hit| hit.explain.map_or(0.0, |signals| signals.note);
            hits.sort_by(|left, right| note_score(right).total_cmp(&note_score(left)));
        }
        let ranks = relevant_ranks(&hits, question);
        recalls.push(recall(&ranks, question.relevant.len()));
        ndcgs.push(ndcg(&ranks, question.relevant.len()));
        reciprocal_ranks.push(ranks.first().map_or(0.0, |&rank| 1.0 / rank as f64));
    }
    let with_any: Vec<f64> = recalls.iter().map(|recall| recall.ceil()).collect();
    println!(
        "| {mode} | {:.3} | {:.3} | {:.3} | {:.3} | | | {:.1} |",
        mean(&recalls),
        mean(&with_any),
        mean(&ndcgs),
        mean(&reciprocal_ranks),
        median(&milliseconds)
    );
    Ok(mean(&ndcgs))
}

fn search_for(question: &Question, mode: &str) -> Outcome<Search> {
    let mut search = Search::new(&question.query);
    search.folder.clone_from(&question.folder);
    if let Some(period) = &question.as_of {
        search.as_of = Some(period.parse()?);
    }
    match mode {
        "bm25" => {
            search.mode = SearchMode::Text;
            search.limit = BASELINE_CANDIDATES;
            search.explain = true;
        }
        "text" => search.mode = SearchMode::Text,
        "semantic" => search.mode = SearchMode::Semantic,
        "hybrid" => {}
        "rerank" => search.rerank = true,
        other => return Err(format!("there is no mode {other}; see --help").into()),
    }
    Ok(search)
}

/// Returns the ranks, counted from 1, at which the top hits are relevant.
fn relevant_ranks(hits: &[Hit], question: &Question) -> Vec<usize> {
    let mut ranks = Vec::new();
    for (rank, hit) in (1..=RANKING_DEPTH).zip(hits) {
        if question.relevant.contains(&hit.path) {
            ranks.push(rank);
        }
    }
    ranks
}

fn recall(ranks: &[usize], relevant_notes: usize) -> f64 {
    let found = ranks.iter().filter(|&&rank| rank <= RECALL_DEPTH).count();
    found as f64 / relevant_notes as f64
}

/// Returns the normalised discounted cumulative gain, with every relevant note worth the same.
fn ndcg(ranks: &[usize], relevant_notes: usize) -> f64 {
    let gain = |rank: usize| 1.0 / (rank as f64 + 1.0).log2();
    let achieved: f64 = ranks.iter().copied().map(gain).sum();
    let ideal: f64 = (1..=relevant_notes.min(RANKING_DEPTH)).map(gain).sum();
    achieved / ideal
}

/// Prints the row of a hook mode: how often a relevant note is among those offered, and how often
/// nothing is offered when nothing fits. Returns the second share.
fn score_hook(
    memory: &Memory,
    mode: &str,
    answerable: &[Question],
    unanswerable: &[Question],
) -> Outcome<f64> {
    let search_mode = match mode {
        "hook" => SearchMode::Hybrid,
        _ => SearchMode::Text,
    };
    let mut milliseconds = Vec::new();
    let offered = share_right(memory, search_mode, answerable, &mut milliseconds)?;
    let silent = share_right(memory, search_mode, unanswerable, &mut milliseconds)?;
    let silent_cell = if silent.is_nan() {
        String::new()
    } else {
        format!("{silent:.3}")
    };
    let time = median(&milliseconds);
    println!("| {mode} | | | | | {offered:.3} | {silent_cell} | {time:.1} |");
    Ok(silent)
}

/// Returns the share of questions that the hook gets right, and adds each one's time to
/// `milliseconds`. Questions about a date are left out, because the hook takes none.
fn share_right(
    memory: &Memory,
    mode: SearchMode,
    questions: &[Question],
    milliseconds: &mut Vec<f64>,
) -> Outcome<f64> {
    let mut scores = Vec::new();
    for question in questions.iter().filter(|question| question.as_of.is_none()) {
        let started = Instant::now();
        let hits = memory.recall(&question.query, mode)?.hits;
        milliseconds.push(started.elapsed().as_secs_f64() * 1000.0);
        let is_right = if question.relevant.is_empty() {
            hits.is_empty()
        } else {
            hits.iter().any(|hit| question.relevant.contains(&hit.path))
        };
        scores.push(f64::from(is_right));
    }
    Ok(mean(&scores))
}
