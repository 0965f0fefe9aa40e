//! A parsed note, and what can be asked of it.

use std::{ops::Range, sync::OnceLock};

use crate::{
    body::{Body, Flavour, Heading, Observation, first_conflict_marker},
    canvas,
    checksum::Checksum,
    compact::exact,
    date::Date,
    decision,
    dialect::{Conventions, route_of},
    encoding::Encoding,
    frontmatter::{Field, Frontmatter},
    known_fields::KnownFields,
    limits::MAX_NOTE_BYTES,
    link::{self, Link},
    merge::CONFLICTS_FIELD,
    naming,
    pin::Pin,
    problem::{Problem, ProblemKind},
    summary::{Summary, Traits},
    text::{self, Lines, distinct, fold, split_path, strip_md},
    value::Value,
};

/// One markdown note, parsed.
#[derive(Clone, Debug)]
pub struct Engram {
    pub(crate) summary: Summary,
    pub(crate) text: Box<str>,
    pub(crate) encoding: Encoding,
    pub(crate) conventions: Conventions,
    pub(crate) lines: Lines,
    pub(crate) frontmatter: Frontmatter,
    pub(crate) body: Body,
    /// These are read on first use, because they take more memory than the text does.
    observations: OnceLock<Box<[Observation]>>,
    stale_after: Option<Date>,
    verified_at: Option<Date>,
    problems: Box<[Problem]>,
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
    /// Reads the bytes of the file at `path`, which is relative to its domain.
    ///
    /// This never fails. What can't be read becomes one of the [`problems`](Self::problems).
    pub fn parse(path: &str, bytes: &[u8]) -> Self {
        Self::parse_as(path, bytes, &Conventions::default())
    }

    /// Like [`parse`](Self::parse), for a domain with these conventions. Edits follow them too.
    pub fn parse_as(path: &str, bytes: &[u8], conventions: &Conventions) -> Self {
        let mut engram = Self::parse_common(path, bytes, conventions);
        engram.summary.traits.is_template = naming::is_template(&engram);
        conventions.complete(&mut engram);
        decision::complete(&mut engram);
        engram.summary.traits.pin = Pin::of(&engram);
        engram
    }

    /// Reads what all dialects have in common.
    fn parse_common(path: &str, bytes: &[u8], conventions: &Conventions) -> Self {
        let dialect = conventions.dialect();
        let mut problems = Vec::new();
        let (text, encoding) = decode(bytes, &mut problems);
        let lines = Lines::new(&text);
        let is_canvas = path.ends_with(canvas::EXTENSION);
        let frontmatter = if is_canvas {
            Frontmatter::default()
        } else {
            Frontmatter::parse(&text, &lines, dialect, &mut problems)
        };

        let mut links = Vec::new();
        for field in &frontmatter.fields {
            link::find_in_field(field, &text, &lines, dialect, &mut links);
        }
        let body = if is_canvas {
            links = canvas::links(&text, &lines, conventions.way_from_vault());
            links.retain(|link| !link.is_to_file());
            Body::default()
        } else {
            let is_mdx = path.ends_with(".mdx") || dialect == crate::Dialect::Docusaurus;
            let flavour = Flavour { dialect, is_mdx };
            Body::parse(&text, frontmatter.body_start, &lines, flavour, &mut links)
        };

        let marker_line = first_conflict_marker(&text, frontmatter.body_start, &lines);
        if let Some(line) = marker_line {
            let message = "git left conflict markers here, around two versions of the text";
            problems.push(Problem::new(ProblemKind::ConflictMarkers, line, message));
        }
        let listed_conflicts = frontmatter.get(CONFLICTS_FIELD);
        let lists_conflicts = listed_conflicts.is_some_and(|field| !field.value.is_blank());

        let mut fields = KnownFields {
            frontmatter: &frontmatter,
            inline_fields: &body.fields,
            problems: &mut problems,
        };
        let bare_path = strip_md(path).unwrap_or(path);
        let (_, stem) = split_path(bare_path);
        let given_title = fields.title();
        let (first_heading, late_heading) = match naming::first_h1(&body) {
            Some(h1) if given_title.is_none() && naming::comes_first(h1, &text, &body) => {
                (Some(h1.text.clone()), None)
            }
            Some(h1) if given_title.is_none() => (None, Some(h1.text.clone())),
            _ => (None, None),
        };
        let traits = Traits {
            dialect,
            route: route_of(bare_path, &frontmatter, dialect),
            updated: fields.updated(),
            has_heading_as_title: first_heading.is_some(),
            late_heading,
            ..Traits::default()
        };
        let summary = Summary {
            path: path.to_owned(),
            title: given_title
                .or(first_heading)
                .unwrap_or_else(|| stem.to_owned()),
            traits,
            permalink: fields.permalink().unwrap_or_else(|| bare_path.to_owned()),
            aliases: fields.aliases(),
            tags: fields.tags(),
            kind: fields.kind(),
            description: fields.text("description"),
            status: fields.status(),
            window: fields.window(),
            recorded_at: fields.recorded_at(),
            salience: fields.salience(),
            links: exact(links),
            checksum: Checksum::of(bytes),
            has_conflict: marker_line.is_some() || lists_conflicts,
        };
        let stale_after = fields.stale_after();
        let verified_at = fields.verified_at();
        problems.sort_by_key(|problem| problem.line);
        Self {
            summary,
            text: text.into(),
            encoding,
            conventions: conventions.clone(),
            lines,
            frontmatter,
            body,
            observations: OnceLock::new(),
            stale_after,
            verified_at,
            problems: problems.into(),
        }
    }

    /// Returns the engram's identity, lifecycle and links.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Returns the whole file, decoded, without a byte order mark. All spans point into it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns the text below the frontmatter.
    pub fn body(&self) -> &str {
        &self.text[self.frontmatter.body_start..]
    }

    /// Returns the table that converts between line numbers and offsets in [`text`](Self::text).
    pub fn lines(&self) -> &Lines {
        &self.lines
    }

    /// Returns the frontmatter's fields, in the order written.
    pub fn fields(&self) -> &[Field] {
        &self.frontmatter.fields
    }

    /// Returns the Dataview fields in the text, such as `status:: superseded`, in order.
    pub fn inline_fields(&self) -> &[Field] {
        &self.body.fields
    }

    /// Returns the field `key`, however its key is spelled: that of the frontmatter, or else the
    /// first of the [`inline_fields`](Self::inline_fields).
    pub fn field(&self, key: &str) -> Option<&Field> {
        let key = text::key(key);
        let mut inline_fields = self.inline_fields().iter();
        self.frontmatter
            .get(&key)
            .or_else(|| inline_fields.find(|field| field.key == key))
    }

    /// Returns the conventions by which the note was read.
    pub fn conventions(&self) -> &Conventions {
        &self.conventions
    }

    /// Returns the observations, in order.
    ///
    /// The first call reads them, and the engram then keeps them. To go through the tags of many
    /// engrams without that cost in memory, use [`observation_tags`](Self::observation_tags).
    pub fn observations(&self) -> &[Observation] {
        self.observations.get_or_init(|| {
            let bullets = self.body.bullets.iter();
            let observations = bullets
                .filter_map(|bullet| Observation::parse(&self.text, bullet, &self.lines))
                .collect();
            exact(observations).into()
        })
    }

    /// Returns the tags of each observation in order, each with the observation's first line.
    pub fn observation_tags(&self) -> impl Iterator<Item = (&str, usize)> {
        let bullets = self.body.bullets.iter();
        bullets
            .filter(|bullet| self.text[bullet.text()].contains('#'))
            .flat_map(|bullet| {
                let line = self.lines.line_of(bullet.text().start);
                let tags = Observation::borrowed_tags(&self.text, bullet);
                tags.into_iter().map(move |tag| (tag, line))
            })
    }

    /// Returns each tag in the text, on an observation or elsewhere, with its line.
    pub fn inline_tags(&self) -> Vec<(&str, usize)> {
        // On a site only observations have tags.
        if self.conventions.dialect().is_site() {
            return self.observation_tags().collect();
        }
        let spans = self.body.tags.iter().map(|span| span.range());
        spans
            .map(|span| (&self.text[span.clone()], self.lines.line_of(span.start)))
            .collect()
    }

    /// Returns the frontmatter's tags and then those in the text, each once.
    pub fn all_tags(&self) -> Vec<String> {
        let mut tags = self.summary.tags.clone();
        tags.extend(
            self.inline_tags()
                .into_iter()
                .map(|(tag, _)| tag.to_owned()),
        );
        distinct(tags)
    }

    /// Returns the headings, in order.
    pub fn headings(&self) -> &[Heading] {
        &self.body.headings
    }

    /// Returns the sections with this heading. `Mix` matches any level, and `## Mix` only that one.
    ///
    /// A section runs from its heading to the next one of its level or above.
    pub fn sections(&self, heading: &str) -> Vec<(&Heading, Range<usize>)> {
        let (level, name) = split_level(heading.trim());
        let name = fold(name);
        let headings = self.headings();
        let mut sections = Vec::new();
        for (index, heading) in headings.iter().enumerate() {
            let has_level = level.is_none_or(|level| level == usize::from(heading.level));
            if !has_level || fold(&heading.text) != name {
                continue;
            }
            let end = headings[index + 1..]
                .iter()
                .find(|next| next.level <= heading.level)
                .map_or(self.text.len(), |next| next.span.start);
            sections.push((heading, heading.span.start..end));
        }
        sections
    }

    /// Returns each list item outside quotes: the span of its lines, nested items included, and
    /// the text of its first paragraph without the marker.
    pub fn bullets(&self) -> impl DoubleEndedIterator<Item = (Range<usize>, &str)> {
        self.body
            .bullets
            .iter()
            .map(|bullet| (bullet.lines(), &self.text[bullet.text()]))
    }

    /// Returns the offset of each paragraph, bullet, table row, heading and code block, in order.
    pub fn block_starts(&self) -> &[usize] {
        &self.body.block_starts
    }

    /// Returns the markdown links and images that point at local files other than notes.
    ///
    /// These are not among the [`Summary::links`].
    pub fn file_links(&self) -> &[Link] {
        &self.body.file_links
    }

    /// Returns the day from which the engram asks for a re-check.
    pub fn stale_after(&self) -> Option<Date> {
        self.stale_after
    }

    /// Returns the day of the latest `verified` entry.
    pub fn verified_at(&self) -> Option<Date> {
        self.verified_at
    }

    /// Returns the acknowledged findings.
    pub fn acks(&self) -> Vec<Ack> {
        match self.frontmatter.get("evolve_ack") {
            Some(field) => field.value.items().iter().filter_map(Ack::read).collect(),
            None => Vec::new(),
        }
    }

    /// Returns what could not be read as meant, ordered by line.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}

impl From<Engram> for Summary {
    fn from(engram: Engram) -> Self {
        engram.summary
    }
}

impl Ack {
    /// Reads a `{ rule, scope }` map, or the bare name of a rule.
    fn read(entry: &Value) -> Option<Self> {
        let rule = entry.get("rule").unwrap_or(entry).as_str()?;
        let scope = entry.get("scope").and_then(Value::as_str);
        Some(Self {
            rule: text::slug(rule),
            scope: scope.map(str::to_owned),
        })
    }
}

/// Decodes a file, and reports it if it is too large or not cleanly encoded.
fn decode(bytes: &[u8], problems: &mut Vec<Problem>) -> (String, Encoding) {
    if bytes.len() > MAX_NOTE_BYTES {
        let message = "the note is larger than the limit of 32 MiB and was not read";
        problems.push(Problem::new(ProblemKind::Limit, 1, message));
        // Calling it damaged stops an edit from writing the empty text back.
        return (String::new(), Encoding::Damaged);
    }
    let (text, encoding) = Encoding::decode(bytes);
    let warning = match encoding {
        Encoding::Windows1252 => "not UTF-8, so it was read as Windows-1252; save it as UTF-8",
        Encoding::Damaged => "some bytes are not valid text; save it as UTF-8",
        _ => return (text, encoding),
    };
    problems.push(Problem::new(ProblemKind::Encoding, 1, warning));
    (text, encoding)
}

/// Splits `## Mix` into its level and its name. A heading without such marks has no level.
fn split_level(heading: &str) -> (Option<usize>, &str) {
    let name = heading.trim_start_matches('#');
    if name.starts_with(' ') {
        (Some(heading.len() - name.len()), name)
    } else {
        (None, heading)
    }
}
