//! The `search` command.

use std::{
    io::{self, BufRead, Read},
    process::ExitCode,
};

use clap::Args;
use engram_loop::{Error, Hit, Memory, Period, SearchMode};
use engram_model::text::{decode, excerpt};
use serde_json::{Value, json};

use crate::{
    failure::{EXIT_ERROR, Outcome},
    global::Global,
    output::{
        self,
        Style::{Bold, Dim, Plain, Yellow},
        Text,
    },
    values,
};

/// How much of one line of `--batch` is used as a query. The rest of the line is skipped.
const MAX_QUERY_BYTES: u64 = 64 * 1024;
/// How much of one line of a snippet is shown.
const MAX_SNIPPET_LINE_LENGTH: usize = 800;

#[derive(Args)]
pub(crate) struct Search {
    /// Plain words; without them, lists what the filters let through
    #[arg(allow_hyphen_values = true)]
    query: Option<String>,
    /// Further words, if the query was not put in quotes
    #[arg(hide = true)]
    more: Vec<String>,
    /// Rank by words and meaning (hybrid), or by one of them (text, semantic)
    #[arg(long, default_value = "hybrid")]
    mode: SearchMode,
    /// Have a second model read the best passages again
    #[arg(long)]
    rerank: bool,
    /// Keep what was valid on this day, or on any day of this month
    #[arg(long, value_name = "DATE")]
    as_of: Option<Period>,
    /// How many hits to show
    #[arg(long, default_value_t = 10, value_name = "N")]
    limit: usize,
    /// Only in this folder of the domain, or below it
    #[arg(long)]
    folder: Option<String>,
    /// Only this status (repeatable: any of them)
    #[arg(long)]
    status: Vec<String>,
    /// Only this type (repeatable: any of them)
    #[arg(long = "type", value_name = "TYPE")]
    kind: Vec<String>,
    /// Only with this tag (repeatable: all of them)
    #[arg(long)]
    tag: Vec<String>,
    /// Only with an observation of this category (repeatable: any of them)
    #[arg(long)]
    category: Vec<String>,
    /// Only with this frontmatter value (repeatable: all of them)
    #[arg(long = "where", value_name = "KEY=VALUE", value_parser = values::key_value)]
    fields: Vec<(String, String)>,
    /// Show each signal
    #[arg(long)]
    explain: bool,
    /// Read one query a line from stdin, and print one JSON result a line
    #[arg(long, conflicts_with = "query")]
    pub(crate) batch: bool,
}

impl Search {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let is_batch = self.batch;
        let memory = global.open()?;
        let mut request = self.into_request();
        request.domains = global.domains_here(&memory);
        if is_batch {
            return search_each_line(&memory, request);
        }
        let found = memory.search(&request)?;
        output::notices(&found.notices);
        global.show(&found, |text| {
            if found.hits.is_empty() {
                output::note("no engram fits");
            }
            for hit in &found.hits {
                render_hit(hit, text);
            }
        })
    }

    fn into_request(self) -> engram_loop::Search {
        let words: Vec<String> = self.query.into_iter().chain(self.more).collect();
        let mut request = engram_loop::Search::new(words.join(" "));
        request.mode = self.mode;
        request.rerank = self.rerank;
        request.as_of = self.as_of;
        request.limit = self.limit;
        request.explain = self.explain;
        request.folder = self.folder;
        request.statuses = self.status;
        request.types = self.kind;
        request.tags = self.tag;
        request.categories = self.category;
        request.fields = self.fields;
        request
    }
}

/// Answers each line of stdin with a line of JSON. A query that fails gets its line too, so that
/// the results stay aligned with their queries.
fn search_each_line(memory: &Memory, mut request: engram_loop::Search) -> Outcome {
    let mut input = io::stdin().lock();
    let mut previous_notices = Vec::new();
    let mut exit_code = ExitCode::SUCCESS;
    while let Some(query) = read_query(&mut input)? {
        request.query = query;
        match memory.search(&request) {
            Ok(found) => {
                if found.notices != previous_notices {
                    output::notices(&found.notices);
                }
                output::json(&found)?;
                previous_notices = found.notices;
            }
            Err(error @ Error::Index(_)) => {
                let message = error.to_string();
                output::error(&message);
                output::json(&json!({ "mode": request.mode, "hits": [], "error": message }))?;
                exit_code = ExitCode::from(EXIT_ERROR);
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(exit_code)
}

/// Returns the next line as a query, or nothing at the end of the input.
fn read_query(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    input.take(MAX_QUERY_BYTES).read_until(b'\n', &mut line)?;
    if line.is_empty() {
        return Ok(None);
    }
    if !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    Ok(Some(decode(&line).trim().to_owned()))
}

fn render_hit(hit: &Hit, text: &mut Text) {
    text.put(Bold, &hit.title);
    let mut place = format!("  {}  line {}", hit.address, hit.line);
    if let Some(section) = &hit.section {
        place += &format!(", under \"{section}\"");
    }
    text.line(Dim, place);
    let remarks = validity_remarks(hit);
    if !remarks.is_empty() {
        let style = if hit.current && !hit.has_conflict && hit.drift.is_empty() {
            Dim
        } else {
            Yellow
        };
        text.line(style, format!("  ({})", remarks.join(", ")));
    }
    for line in hit.snippet.lines() {
        if !line.trim().is_empty() {
            text.line(
                Plain,
                format!("  {}", excerpt(line, MAX_SNIPPET_LINE_LENGTH)),
            );
        }
    }
    if let Some(signals) = describe_signals(hit) {
        text.line(Dim, format!("  score {:.2}: {signals}", hit.score));
    }
    if let Some(strength) = &hit.strength {
        text.line(Dim, format!("  {strength}"));
    }
    text.end_line();
}

/// Returns what a reader must know before relying on a hit: its status, window, successor,
/// conflicts and drift.
fn validity_remarks(hit: &Hit) -> Vec<String> {
    let mut remarks = Vec::new();
    if hit.status.as_str() != "stable" {
        remarks.push(hit.status.to_string());
    }
    if let Some(day) = hit.valid_from {
        remarks.push(format!("from {day}"));
    }
    if let Some(day) = hit.valid_to {
        remarks.push(format!("until {day}"));
    }
    if let Some(successor) = &hit.superseded_by {
        remarks.push(format!("see {successor}"));
    }
    if hit.has_conflict {
        remarks.push("has an unsettled conflict".into());
    }
    if hit.is_contradicted {
        remarks.push("reported as contradicted".into());
    }
    if let Some(drift) = hit.drift.first() {
        remarks.push(format!("the code has drifted: {drift}"));
    }
    remarks
}

/// Lists the signals behind a hit's score under their JSON names, if `--explain` asked for them.
fn describe_signals(hit: &Hit) -> Option<String> {
    let Ok(Value::Object(signals)) = serde_json::to_value(hit.explain?) else {
        return None;
    };
    let mut parts = Vec::new();
    for (name, value) in &signals {
        if let Some(number) = value.as_f64() {
            parts.push(format!("{name} {number:.2}"));
        }
    }
    Some(parts.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overlong_line_is_one_query() {
        let limit = MAX_QUERY_BYTES as usize;
        let mut input = io::Cursor::new("x".repeat(3 * limit) + "\nnext");
        assert_eq!(read_query(&mut input).unwrap().unwrap().len(), limit);
        assert_eq!(read_query(&mut input).unwrap().unwrap(), "next");
        assert_eq!(read_query(&mut input).unwrap(), None);
    }
}
