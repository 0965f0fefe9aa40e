//! Turns public data sets into a folder of notes and a file of queries.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    ops::{Range, RangeInclusive},
    path::{Path, PathBuf},
};

use clap::Subcommand;
use engram_model::{
    Date, Engram,
    text::{slug, squeeze},
};
use serde_json::Value;

use crate::{
    Outcome,
    files::{read_json_lines, read_text},
    ranking::Question,
};

/// The numbers that a session of a LoCoMo conversation may have.
const LOCOMO_SESSIONS: Range<usize> = 1..200;
/// The categories of LoCoMo's questions that have an answer in the conversation.
const LOCOMO_CATEGORIES: RangeInclusive<u64> = 1..=4;

/// Each writes OUT/notes and OUT/queries.jsonl.
#[derive(Subcommand)]
pub(crate) enum Convert {
    /// LoCoMo: one note a session, and the questions of categories 1 to 4 that have evidence
    Locomo { file: PathBuf, out: PathBuf },
    /// A folder with `notes` and `prompts.jsonl`: each prompt that has a relevant note is a query
    Prompts { folder: PathBuf, out: PathBuf },
    /// BEIR: one note a document
    Beir {
        corpus: PathBuf,
        /// BEIR's queries.jsonl with --qrels, or JSON lines of {"query", "relevant": [ids]}
        queries: PathBuf,
        out: PathBuf,
        #[arg(long)]
        qrels: Option<PathBuf>,
    },
}

impl Convert {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Self::Locomo { file, out } => {
                let mut questions = Vec::new();
                let samples: Vec<Value> = serde_json::from_str(&read_text(&file)?)?;
                for sample in &samples {
                    questions.extend(convert_locomo_sample(sample, &out)?);
                }
                save_questions(&out, questions)
            }
            Self::Prompts { folder, out } => convert_prompts(&folder, &out),
            Self::Beir {
                corpus,
                queries,
                out,
                qrels,
            } => {
                save_beir_documents(&corpus, &out)?;
                save_questions(&out, beir_questions(&queries, qrels.as_deref())?)
            }
        }
    }
}

/// Saves the sessions of one conversation, and returns the questions about it.
fn convert_locomo_sample(sample: &Value, out: &Path) -> Outcome<Vec<Question>> {
    let conversation = &sample["conversation"];
    let sample_name = slug(&text(&sample["sample_id"]));
    let file_name = |session: &usize| format!("{sample_name}/{sample_name}-{session}.md");
    let sessions: BTreeSet<usize> = LOCOMO_SESSIONS
        .filter(|session| conversation[format!("session_{session}")].is_array())
        .collect();

    for session in &sessions {
        // This reads like "1:56 pm on 8 May, 2023".
        let time = text(&conversation[format!("session_{session}_date_time")]);
        let day = time.rsplit(" on ").next().unwrap_or_default().parse()?;
        let first_speaker = text(&conversation["speaker_a"]);
        let second_speaker = text(&conversation["speaker_b"]);
        let title = format!("{first_speaker} and {second_speaker}, {time}");
        let turns = items(&conversation[format!("session_{session}")]);
        let body: String = turns.iter().map(turn_as_bullet).collect();
        save_note(out, &file_name(session), &title, Some(day), &body)?;
    }

    let mut questions = Vec::new();
    for question in items(&sample["qa"]) {
        let category = question["category"].as_u64().unwrap_or_default();
        if LOCOMO_CATEGORIES.contains(&category) {
            let cited = cited_sessions(question);
            let relevant = cited.intersection(&sessions).map(file_name).collect();
            let mut question = Question::new(text(&question["question"]), relevant);
            question.folder = Some(sample_name.clone());
            questions.push(question);
        }
    }
    Ok(questions)
}

fn turn_as_bullet(turn: &Value) -> String {
    let mut bullet = format!(
        "- [said] {}: {}",
        text(&turn["speaker"]),
        text(&turn["text"])
    );
    if let Some(caption) = turn.get("blip_caption") {
        bullet += &format!(" Photo: {}", text(caption));
    }
    bullet + "\n"
}

/// Returns the sessions that a question's evidence names. `D3:12` is turn 12 of session 3.
fn cited_sessions(question: &Value) -> BTreeSet<usize> {
    let mut sessions = BTreeSet::new();
    for evidence in items(&question["evidence"]) {
        for turn_id in text(evidence).split('D') {
            if let Some((session, _turn)) = turn_id.split_once(':')
                && let Ok(session) = session.parse()
            {
                sessions.insert(session);
            }
        }
    }
    sessions
}

fn convert_prompts(folder: &Path, out: &Path) -> Outcome {
    fs::create_dir_all(out.join("notes"))?;
    for note in fs::read_dir(folder.join("notes"))? {
        let note = note?;
        fs::copy(note.path(), out.join("notes").join(note.file_name()))?;
    }
    let mut questions = Vec::new();
    for record in read_json_lines::<Value>(&folder.join("prompts.jsonl"))? {
        let relevant = items(&record["relevant"]).iter().map(text).collect();
        questions.push(Question::new(text(&record["prompt"]), relevant));
    }
    save_questions(out, questions)
}

fn save_beir_documents(corpus: &Path, out: &Path) -> Outcome {
    for document in read_json_lines::<Value>(corpus)? {
        let file_name = beir_file_name(&beir_id(&document));
        let title = text(&document["title"]);
        save_note(out, &file_name, &title, None, &text(&document["text"]))?;
    }
    Ok(())
}

/// Returns each query with the documents that `qrels` names for it, or else those it names itself.
fn beir_questions(queries: &Path, qrels: Option<&Path>) -> Outcome<Vec<Question>> {
    let judgments = match qrels {
        Some(path) => read_qrels(path)?,
        None => HashMap::new(),
    };
    let mut questions = Vec::new();
    for record in read_json_lines::<Value>(queries)? {
        let relevant = match judgments.get(&beir_id(&record)) {
            Some(files) => files.clone(),
            None => items(&record["relevant"])
                .iter()
                .map(|id| beir_file_name(&text(id)))
                .collect(),
        };
        let query = text(record.get("query").unwrap_or(&record["text"]));
        questions.push(Question::new(query, relevant));
    }
    Ok(questions)
}

/// Returns the file names of the relevant documents, by the id of their query.
fn read_qrels(path: &Path) -> Outcome<HashMap<String, Vec<String>>> {
    let mut judgments: HashMap<String, Vec<String>> = HashMap::new();
    for line in read_text(path)?.lines() {
        let columns: Vec<_> = line.split('\t').collect();
        if let [query, document, score] = columns[..]
            && score.parse().is_ok_and(|score: i32| score > 0)
        {
            let files = judgments.entry(query.to_owned()).or_default();
            files.push(beir_file_name(document));
        }
    }
    Ok(judgments)
}

fn beir_id(record: &Value) -> String {
    text(record.get("_id").unwrap_or(&record["id"]))
}

fn beir_file_name(id: &str) -> String {
    let is_unsafe = |character: char| !character.is_alphanumeric() && character != '-';
    format!("{}.md", id.replace(is_unsafe, "_"))
}

fn save_note(out: &Path, file_name: &str, title: &str, day: Option<Date>, body: &str) -> Outcome {
    let mut note = Engram::parse(file_name, b"");
    note.set("title", title)?;
    if let Some(day) = day {
        note.set("recorded_at", day)?;
    }
    let file = out.join("notes").join(file_name);
    fs::create_dir_all(file.parent().unwrap_or(out))?;
    fs::write(file, format!("{}\n{body}\n", note.text()))?;
    Ok(())
}

/// Saves the questions that have a relevant note.
fn save_questions(out: &Path, mut questions: Vec<Question>) -> Outcome {
    questions.retain(|question| !question.relevant.is_empty());
    let mut lines = String::new();
    for question in &questions {
        lines += &serde_json::to_string(question)?;
        lines.push('\n');
    }
    fs::write(out.join("queries.jsonl"), lines)?;
    println!("{} questions in {}", questions.len(), out.display());
    Ok(())
}

/// Returns any JSON value as one line of text. A missing value is empty.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => squeeze(text),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Returns the items of a JSON array, and none for any other value.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
