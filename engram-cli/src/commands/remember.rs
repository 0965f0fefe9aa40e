use std::{
    io::{self, BufRead, Read as _},
    process::ExitCode,
};

use clap::Args;
use engram_loop::{Excerpt, Found, Hit, Memory, Period, SearchMode};
use engram_model::text::{decode, excerpt};

use crate::{
    Outcome,
    args::{Global, key_value},
    output::{
        self,
        Style::{Bold, Dim, Plain, Yellow},
        Text,
    },
};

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
    #[arg(long = "where", value_name = "KEY=VALUE", value_parser = key_value)]
    fields: Vec<(String, String)>,
    /// Show each signal
    #[arg(long)]
    explain: bool,
    /// Read one query a line from stdin, and print one JSON result a line
    #[arg(long, conflicts_with = "query")]
    batch: bool,
}

#[derive(Args)]
pub(crate) struct Read {
    /// An address, a permalink, a path or a title
    id: String,
    /// Only the section with this heading
    #[arg(long, value_name = "HEADING", conflicts_with = "lines")]
    section: Option<String>,
    /// Only these lines
    #[arg(long, value_name = "A-B", value_parser = line_range)]
    lines: Option<(usize, usize)>,
}

#[derive(Args)]
pub(crate) struct Context {
    /// An address, a permalink, a path or a title
    id: String,
    /// How many links to follow
    #[arg(long, default_value_t = 2, value_name = "N")]
    depth: usize,
    /// How many engrams to show
    #[arg(long, default_value_t = 20, value_name = "N")]
    limit: usize,
}

fn line_range(text: &str) -> Result<(usize, usize), &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let last = if last.is_empty() {
        Ok(usize::MAX)
    } else {
        last.trim().parse()
    };
    first
        .trim()
        .parse()
        .ok()
        .zip(last.ok())
        .ok_or("write it as 10-20, 10- or 10")
}

impl Search {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let mut search = engram_loop::Search::new(
            self.query
                .into_iter()
                .chain(self.more)
                .collect::<Vec<_>>()
                .join(" "),
        );
        search.mode = self.mode;
        (search.rerank, search.as_of, search.limit, search.explain) =
            (self.rerank, self.as_of, self.limit, self.explain);
        (search.domains, search.statuses, search.types) =
            (global.domains.clone(), self.status, self.kind);
        (search.tags, search.categories, search.fields) = (self.tag, self.category, self.fields);
        let memory = global.open()?;
        if self.batch {
            return batch(&memory, search);
        }
        let found = memory.search(&search)?;
        output::notices(&found.notices);
        output::show(global, &found, |found, text| {
            found.hits.iter().for_each(|hit| render(hit, text));
            if found.hits.is_empty() {
                output::say("note", "no engram fits");
            }
        })
    }
}

/// Every line gets its line of output, so that results stay aligned with their queries.
fn batch(memory: &Memory, mut search: engram_loop::Search) -> Outcome {
    let (mut input, mut said, mut code) = (io::stdin().lock(), Vec::new(), ExitCode::SUCCESS);
    let mut line = Vec::new();
    while input.by_ref().take(1 << 16).read_until(b'\n', &mut line)? > 0 {
        if !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        search.query = decode(&std::mem::take(&mut line)).trim().to_owned();
        match memory.search(&search) {
            Ok(found) => {
                if found.notices != said {
                    output::notices(&found.notices);
                }
                output::json(&found)?;
                let Found { notices, .. } = found;
                said = notices;
            }
            Err(error @ engram_loop::Error::Index(_)) => {
                output::say("error", &error.to_string());
                output::json(
                    &serde_json::json!({ "mode": search.mode, "hits": [], "error": error.to_string() }),
                )?;
                code = ExitCode::from(2);
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(code)
}

fn render(hit: &Hit, text: &mut Text) {
    text.put(Bold, &hit.title)
        .line(Dim, format!("  {}  line {}", hit.address, hit.line));
    let mut remarks: Vec<_> = (hit.status.as_str() != "stable")
        .then(|| hit.status.to_string())
        .into_iter()
        .collect();
    remarks.extend(hit.valid_from.map(|day| format!("from {day}")));
    remarks.extend(hit.valid_to.map(|day| format!("until {day}")));
    remarks.extend(
        hit.superseded_by
            .as_ref()
            .map(|successor| format!("see {successor}")),
    );
    if !remarks.is_empty() {
        text.line(
            if hit.current { Dim } else { Yellow },
            format!("  ({})", remarks.join(", ")),
        );
    }
    hit.snippet
        .lines()
        .filter(|line| !line.trim().is_empty())
        .for_each(|line| _ = text.line(Plain, format!("  {}", excerpt(line, 800))));
    if let Some(serde_json::Value::Object(signals)) = hit
        .explain
        .and_then(|signals| serde_json::to_value(signals).ok())
    {
        let each = signals
            .iter()
            .filter_map(|(name, value)| Some(format!("{name} {:.2}", value.as_f64()?)));
        text.line(
            Dim,
            format!(
                "  score {:.2}: {}",
                hit.score,
                each.collect::<Vec<_>>().join(", ")
            ),
        );
    }
    hit.strength
        .iter()
        .for_each(|strength| _ = text.line(Dim, format!("  {strength}")));
    text.line(Plain, "");
}

impl Read {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let excerpt = self
            .section
            .map(Excerpt::Section)
            .or(self.lines.map(|(first, last)| Excerpt::Lines(first, last)));
        let reading =
            global
                .open()?
                .read(&self.id, &global.domains, &excerpt.unwrap_or_default())?;
        output::show(global, &reading, |reading, text| {
            text.block(&reading.content);
            reading
                .strength
                .iter()
                .for_each(|strength| output::say("note", &strength.to_string()));
            reading.problems.iter().for_each(|problem| {
                output::say(
                    "note",
                    &format!("line {}: {}", problem.line, problem.message),
                )
            });
            reading
                .superseded_by
                .iter()
                .for_each(|successor| output::say("note", &format!("superseded by {successor}")));
        })
    }
}

impl Context {
    pub(super) fn run(self, global: &Global) -> Outcome {
        output::show(
            global,
            &global
                .open()?
                .context(&self.id, &global.domains, self.depth, self.limit)?,
            |context, text| {
                text.put(Bold, &context.title)
                    .line(Dim, format!("  {}", context.address));
                for near in &context.related {
                    let arrow = if near.inbound { "<-" } else { "->" };
                    text.put(
                        Dim,
                        format!("{}{arrow} {} ", "  ".repeat(near.distance), near.relation),
                    )
                    .put(Plain, &near.title);
                    text.put(
                        Yellow,
                        if near.status.is_retired() {
                            format!(" ({})", near.status)
                        } else {
                            String::new()
                        },
                    );
                    let via = if near.distance > 1 {
                        format!(" via {}", near.via.permalink())
                    } else {
                        String::new()
                    };
                    text.line(Dim, format!("  {}{via}", near.address));
                }
                if context.omitted > 0 {
                    text.line(
                        Dim,
                        format!("  and {} more; raise --limit", context.omitted),
                    );
                }
            },
        )
    }
}
