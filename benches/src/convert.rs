use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use clap::Subcommand;
use engram_model::{
    Date, Engram,
    text::{slug, squeeze},
};
use serde_json::Value;

use crate::{Outcome, ranking::Question, read, read_json_lines};

/// Each writes OUT/notes and OUT/queries.jsonl.
#[derive(Subcommand)]
pub(crate) enum Convert {
    /// LoCoMo: one note a session, and the questions of categories 1 to 4 that have evidence
    Locomo { file: PathBuf, out: PathBuf },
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
        let (mut questions, out) = match self {
            Self::Locomo { file, out } => (locomo(&file, &out)?, out),
            Self::Beir {
                corpus,
                queries,
                out,
                qrels,
            } => (beir(&corpus, &queries, qrels.as_deref(), &out)?, out),
        };
        questions.retain(|question| !question.relevant.is_empty());
        let lines = questions
            .iter()
            .map(|question| Ok(serde_json::to_string(question)? + "\n"));
        fs::write(
            out.join("queries.jsonl"),
            lines.collect::<Outcome<String>>()?,
        )?;
        println!("{} questions in {}", questions.len(), out.display());
        Ok(())
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(
        || {
            if value.is_null() {
                String::new()
            } else {
                value.to_string()
            }
        },
        squeeze,
    )
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn save(out: &Path, name: &str, title: &str, day: Option<Date>, body: &str) -> Outcome {
    let mut note = Engram::parse(name, b"");
    note.set("title", title)?;
    day.map(|day| note.set("recorded_at", day)).transpose()?;
    fs::create_dir_all(out.join("notes"))?;
    Ok(fs::write(
        out.join("notes").join(name),
        format!("{}\n{body}\n", note.text()),
    )?)
}

fn locomo(file: &Path, out: &Path) -> Outcome<Vec<Question>> {
    let mut questions = Vec::new();
    for sample in serde_json::from_str::<Vec<Value>>(&read(file)?)? {
        let (talk, name) = (&sample["conversation"], |session: usize| {
            format!("{}-{session}.md", slug(&text(&sample["sample_id"])))
        });
        let sessions: BTreeSet<_> = (1..200)
            .filter(|session| talk[format!("session_{session}")].is_array())
            .collect();
        for &session in &sessions {
            let when = text(&talk[format!("session_{session}_date_time")]);
            let turn = |turn: &Value| {
                let photo = turn.get("blip_caption").map_or(String::new(), |caption| {
                    format!(" Photo: {}", text(caption))
                });
                format!(
                    "- [said] {}: {}{photo}\n",
                    text(&turn["speaker"]),
                    text(&turn["text"])
                )
            };
            let title = format!(
                "{} and {}, {when}",
                text(&talk["speaker_a"]),
                text(&talk["speaker_b"])
            );
            let day = when.rsplit(" on ").next().unwrap_or_default().parse()?;
            save(
                out,
                &name(session),
                &title,
                Some(day),
                &items(&talk[format!("session_{session}")])
                    .iter()
                    .map(turn)
                    .collect::<String>(),
            )?;
        }
        for pair in items(&sample["qa"])
            .iter()
            .filter(|pair| matches!(pair["category"].as_u64(), Some(1..=4)))
        {
            let evidence = items(&pair["evidence"])
                .iter()
                .map(text)
                .collect::<Vec<_>>()
                .join(" ");
            let named: BTreeSet<usize> = evidence
                .split('D')
                .filter_map(|id| id.split_once(':')?.0.parse().ok())
                .collect();
            questions.push(Question {
                query: text(&pair["question"]),
                relevant: named.intersection(&sessions).copied().map(name).collect(),
                as_of: None,
            });
        }
    }
    Ok(questions)
}

fn beir(corpus: &Path, queries: &Path, qrels: Option<&Path>, out: &Path) -> Outcome<Vec<Question>> {
    let name = |id: &str| {
        format!(
            "{}.md",
            id.replace(|c: char| !c.is_alphanumeric() && c != '-', "_")
        )
    };
    let id = |record: &Value| text(record.get("_id").unwrap_or(&record["id"]));
    for document in read_json_lines::<Value>(corpus)? {
        save(
            out,
            &name(&id(&document)),
            &text(&document["title"]),
            None,
            &text(&document["text"]),
        )?;
    }
    let qrels = qrels.map(read).transpose()?.unwrap_or_default();
    let mut judged: std::collections::HashMap<&str, Vec<String>> = Default::default();
    for row in qrels
        .lines()
        .map(|line| line.split('\t').collect::<Vec<_>>())
    {
        if let [query, document, score] = row[..]
            && score.parse().is_ok_and(|score: i32| score > 0)
        {
            judged.entry(query).or_default().push(name(document));
        }
    }
    let question = |record: Value| {
        let own = || {
            items(&record["relevant"])
                .iter()
                .map(|id| name(&text(id)))
                .collect()
        };
        let relevant = judged.get(&*id(&record)).cloned().unwrap_or_else(own);
        Question {
            query: text(record.get("query").unwrap_or(&record["text"])),
            relevant,
            as_of: None,
        }
    };
    Ok(read_json_lines(queries)?
        .into_iter()
        .map(question)
        .collect())
}
