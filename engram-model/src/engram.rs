use std::ops::Range;

use crate::{
    Checksum, Date, Field, Heading, MAX_NOTE_BYTES, Observation, Period, Problem, ProblemKind,
    Status, Summary, Value, Window,
    body::{self, Body},
    encoding::Encoding,
    frontmatter::Frontmatter,
    text::{self, Lines, distinct, excerpt, fold, split_path, squeeze, strip_md},
};

/// One markdown note, parsed.
#[derive(Clone, Debug)]
pub struct Engram {
    pub(crate) summary: Summary,
    pub(crate) text: String,
    pub(crate) encoding: Encoding,
    pub(crate) lines: Lines,
    pub(crate) frontmatter: Frontmatter,
    pub(crate) body: Body,
    stale_after: Option<Date>,
    verified_at: Option<Date>,
    problems: Vec<Problem>,
}

/// An entry of `evolve_ack`: a finding that someone has seen and accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ack {
    /// The rule's name.
    pub rule: String,
    /// Stands for the evidence. Without it, the entry covers every finding of the rule.
    pub scope: Option<String>,
}

impl Engram {
    /// Reads the file at `path`, which is relative to its domain. What can't be read becomes a [`Problem`].
    pub fn parse(path: &str, bytes: &[u8]) -> Self {
        let mut problems = Vec::new();
        let (text, encoding) = if bytes.len() > MAX_NOTE_BYTES {
            let message = "the note is larger than the limit of 32 MiB and was not read";
            problems.push(Problem::new(ProblemKind::Limit, 1, message));
            (String::new(), Encoding::Damaged)
        } else {
            Encoding::decode(bytes)
        };
        let warning = match encoding {
            Encoding::Windows1252 => {
                Some("not UTF-8, so it was read as Windows-1252; save it as UTF-8")
            }
            Encoding::Damaged if !text.is_empty() => {
                Some("some bytes are not valid text; save it as UTF-8")
            }
            _ => None,
        };
        problems.extend(warning.map(|message| Problem::new(ProblemKind::Encoding, 1, message)));

        let lines = Lines::new(&text);
        let frontmatter = Frontmatter::parse(&text, &lines, &mut problems);
        let mut links = Vec::new();
        for field in frontmatter
            .fields
            .iter()
            .filter(|field| !matches!(&*field.key, "title" | "evolve_ack"))
        {
            if !field
                .value
                .as_str()
                .is_some_and(|value| value.starts_with("[[") && value.parse::<Date>().is_ok())
            {
                body::in_field(field, &text, &lines, &mut links);
            }
        }
        let body = Body::parse(&text, frontmatter.body_start, &lines, &mut links);

        let mut fields = Fields {
            frontmatter: &frontmatter,
            problems: &mut problems,
        };
        let bare_path = strip_md(path).unwrap_or(path);
        let first_h1 = body
            .headings
            .iter()
            .find(|heading| heading.level == 1 && !heading.text.is_empty());
        let summary = Summary {
            path: path.to_owned(),
            title: fields
                .title()
                .or_else(|| first_h1.map(|heading| heading.text.clone()))
                .unwrap_or_else(|| split_path(bare_path).1.to_owned()),
            permalink: fields
                .text("permalink")
                .map(|permalink| permalink.trim_matches('/').to_owned())
                .filter(|permalink| !permalink.is_empty())
                .unwrap_or_else(|| bare_path.to_owned()),
            aliases: fields.aliases(),
            tags: fields
                .first(&["tags", "tag"])
                .map(|field| field.value.tags())
                .unwrap_or_default(),
            kind: fields.text("type"),
            description: fields.text("description"),
            status: Status::new(&fields.text("status").unwrap_or_default()),
            window: fields.window(),
            recorded_at: fields
                .date(&["recorded_at"], Period::first)
                .or_else(|| fields.stamp(&["generated"], false)),
            salience: fields.salience(),
            links,
            checksum: Checksum::of(bytes),
        };
        let stale_after = fields.date(&["stale_after", "review_after"], Period::first);
        let verified_at = fields.stamp(&["verified", "last_verified"], true);
        problems.sort_by_key(|problem| problem.line);
        Self {
            summary,
            text,
            encoding,
            lines,
            frontmatter,
            body,
            stale_after,
            verified_at,
            problems,
        }
    }

    /// Identity, lifecycle and links.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The whole file, decoded, without a byte order mark. All spans point into it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text below the frontmatter.
    pub fn body(&self) -> &str {
        &self.text[self.frontmatter.body_start..]
    }

    /// The frontmatter's fields, in the order written.
    pub fn fields(&self) -> &[Field] {
        &self.frontmatter.fields
    }

    /// The field `key`, however its key is spelled.
    pub fn field(&self, key: &str) -> Option<&Field> {
        self.frontmatter.get(&text::key(key))
    }

    /// The observations, in order.
    pub fn observations(&self) -> &[Observation] {
        &self.body.observations
    }

    /// The frontmatter's tags and those of the observations.
    pub fn all_tags(&self) -> Vec<String> {
        let inline = self
            .observations()
            .iter()
            .flat_map(|observation| &observation.tags);
        distinct(self.summary.tags.iter().chain(inline).cloned())
    }

    /// The headings, in order.
    pub fn headings(&self) -> &[Heading] {
        &self.body.headings
    }

    /// The sections with this heading, each from its heading to the next one of its level or above.
    /// `## Mix` asks for that level only.
    pub fn sections(&self, heading: &str) -> Vec<(&Heading, Range<usize>)> {
        let heading = heading.trim();
        let bare = heading.trim_start_matches('#');
        let level = if bare.starts_with(' ') {
            heading.len() - bare.len()
        } else {
            0
        };
        let name = fold(if level > 0 { bare } else { heading });
        let headings = self.headings();
        let named = headings.iter().enumerate().filter(|(_, heading)| {
            (level == 0 || usize::from(heading.level) == level) && fold(&heading.text) == name
        });
        named
            .map(|(index, heading)| {
                let next = headings[index + 1..]
                    .iter()
                    .find(|next| next.level <= heading.level);
                (
                    heading,
                    heading.span.start..next.map_or(self.text.len(), |next| next.span.start),
                )
            })
            .collect()
    }

    /// The day from which it asks for a re-check.
    pub fn stale_after(&self) -> Option<Date> {
        self.stale_after
    }

    /// The day of the latest `verified` entry.
    pub fn verified_at(&self) -> Option<Date> {
        self.verified_at
    }

    /// The acknowledged findings.
    pub fn acks(&self) -> Vec<Ack> {
        let entries = self
            .frontmatter
            .get("evolve_ack")
            .map_or(&[][..], |field| field.value.items());
        let ack = |entry: &Value| {
            let rule = entry.get("rule").unwrap_or(entry).as_str()?;
            let scope = entry
                .get("scope")
                .and_then(Value::as_str)
                .map(str::to_owned);
            Some(Ack {
                rule: text::slug(rule),
                scope,
            })
        };
        entries.iter().filter_map(ack).collect()
    }

    /// What could not be read as meant, by line.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    #[doc(hidden)]
    pub fn lines(&self) -> &Lines {
        &self.lines
    }

    /// The markdown links and images that point at local files other than notes.
    #[doc(hidden)]
    pub fn file_links(&self) -> &[crate::Link] {
        &self.body.file_links
    }

    /// Where each paragraph, bullet, table row, heading and code block starts.
    #[doc(hidden)]
    pub fn block_starts(&self) -> &[usize] {
        &self.body.block_starts
    }

    /// Each bullet's lines, nested ones included, and its own text.
    #[doc(hidden)]
    pub fn bullets(&self) -> impl DoubleEndedIterator<Item = (Range<usize>, &str)> {
        self.body
            .bullets
            .iter()
            .map(|bullet| (bullet.span.clone(), &self.text[bullet.text.clone()]))
    }
}

impl From<Engram> for Summary {
    fn from(engram: Engram) -> Self {
        engram.summary
    }
}

/// Reads the fields that have a meaning, and notes those that hold nonsense.
struct Fields<'a> {
    frontmatter: &'a Frontmatter,
    problems: &'a mut Vec<Problem>,
}

impl<'a> Fields<'a> {
    fn first(&self, keys: &[&str]) -> Option<&'a Field> {
        let is_blank = |value: &Value| {
            value
                .scalars()
                .iter()
                .all(|scalar| scalar.trim().is_empty())
        };
        keys.iter()
            .filter_map(|key| self.frontmatter.get(key))
            .find(|field| !is_blank(&field.value))
    }

    fn text(&self, key: &str) -> Option<String> {
        self.first(&[key])?
            .value
            .items()
            .first()?
            .as_str()
            .map(squeeze)
    }

    /// YAML reads `title: [draft]` as a list, which is not what its writer meant.
    fn title(&self) -> Option<String> {
        let value = &self.first(&["title"])?.value;
        Some(value.as_str().map_or_else(|| value.to_string(), squeeze))
    }

    fn aliases(&self) -> Vec<String> {
        match self.first(&["aliases", "alias"]).map(|field| &field.value) {
            Some(Value::Text(names)) => distinct(names.split(',').map(squeeze)),
            Some(names) => distinct(names.scalars().into_iter().map(squeeze)),
            None => Vec::new(),
        }
    }

    fn complain(&mut self, field: &Field, message: impl std::fmt::Display) {
        self.problems.push(Problem::new(
            ProblemKind::Field,
            field.line,
            format!("{}: {message}", field.key),
        ));
    }

    fn period(&mut self, field: &Field, value: &Value) -> Option<Period> {
        match value
            .as_str()
            .map_or_else(|| value.to_string().parse(), str::parse::<Period>)
        {
            Ok(period) => (!period.first().is_far_future()).then_some(period),
            Err(error) => {
                self.complain(field, error);
                None
            }
        }
    }

    fn date(&mut self, keys: &[&str], day: fn(Period) -> Date) -> Option<Date> {
        let field = self.first(keys)?;
        self.period(field, &field.value).map(day)
    }

    /// The latest day in one or more `{ by, at }` maps or bare dates.
    fn stamp(&mut self, keys: &[&str], strict: bool) -> Option<Date> {
        let field = self.first(keys)?;
        let days = field
            .value
            .items()
            .iter()
            .filter_map(|entry| match entry.get("at") {
                Some(at) if strict => self.period(field, at),
                // Other tools write `verified: true`, which is no date and no fault.
                at => match at.unwrap_or(entry).as_str()? {
                    text if strict && text.starts_with(|c: char| c.is_ascii_digit()) => {
                        self.period(field, entry)
                    }
                    text => text.parse().ok(),
                },
            });
        days.map(Period::first).max()
    }

    fn window(&mut self) -> Window {
        let window = Window {
            valid_from: self.date(&["valid_from"], Period::first),
            valid_to: self.date(&["valid_to"], Period::last),
        };
        if let (true, Some(from), Some(field)) = (
            window.is_inverted(),
            window.valid_from,
            self.first(&["valid_to"]),
        ) {
            self.complain(
                field,
                format_args!("the window is inverted: it ends before valid_from, {from}"),
            );
        }
        window
    }

    fn salience(&mut self) -> Option<f32> {
        let field = self.first(&["salience"])?;
        let written = field
            .value
            .as_str()
            .map_or_else(|| field.value.to_string(), str::to_owned);
        let salience = written
            .trim()
            .replace(',', ".")
            .parse()
            .ok()
            .filter(|n| (0.0..=10.0).contains(n));
        if salience.is_none() {
            self.complain(
                field,
                format_args!("`{}` is not a number from 0 to 10", excerpt(&written, 40)),
            );
        }
        salience
    }
}
