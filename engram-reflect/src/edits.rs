use engram_model::{
    Checksum, Engram,
    text::{fold, split_path, squeeze, strip_md},
};

use crate::{
    FOLDER, Knowledge, Message, PACT, ReflectError, Reflections, Thread,
    page::{Page, Record, Source, hash},
    reflections::{SEEN_PACT, kept_path, page_path},
};

/// Who acts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Author {
    /// The actor and the time, as a thread shows them.
    pub byline: String,
    /// An agent's messages are marked so, and it can't overwrite a person's words.
    pub is_agent: bool,
}

impl Author {
    /// A person or an agent, under this byline.
    pub fn new(byline: impl Into<String>, is_agent: bool) -> Self {
        Self {
            byline: byline.into(),
            is_agent,
        }
    }
}

/// A section, written from engrams.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SectionDraft {
    /// The page, within `reflections/`. It is created if need be.
    pub page: String,
    /// The section's id or heading. A heading that the page lacks adds a section.
    pub section: String,
    /// The markdown under the heading.
    pub content: String,
    /// The engrams that it rests on. If empty, those that it had.
    pub sources: Vec<String>,
}

/// How an item is resolved without rewriting the section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Settlement {
    /// The engrams were changed to match a person's edit.
    Applied,
    /// A person's edit changed only the wording.
    Wording,
    /// The section is still right, although a source has changed.
    Current,
}

/// A message for a thread.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Comment {
    /// The page.
    pub page: String,
    /// The thread to answer in; else one is started.
    pub thread: Option<String>,
    /// The id or heading of the section that a new thread is about.
    pub section: String,
    /// A passage of that section.
    pub quote: Option<String>,
    /// What it says.
    pub text: String,
    /// Closes the thread.
    pub resolve: bool,
}

impl std::str::FromStr for Settlement {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        [Self::Applied, Self::Wording, Self::Current]
            .into_iter()
            .find(|known| fold(&format!("{known:?}")) == fold(text))
            .ok_or("it is applied, wording or current")
    }
}

/// Opens the diff of a person's edit in the message that asks about it.
const EDIT_FENCE: &str = "```diff";

/// A passage that was selected on a rendered page lacks the markup, so its words need only come in this order.
fn quotes(quote: &str, text: &str) -> bool {
    let (quote, text) = (fold(quote), fold(text));
    let mut rest = &*text;
    let mut pieces = quote.split(|c: char| !c.is_alphanumeric());
    pieces.all(|piece| {
        rest.find(piece)
            .map(|at| rest = &rest[at + piece.len()..])
            .is_some()
    })
}

fn missing_section(name: &str) -> ReflectError {
    ReflectError::NotFound(format!("the section `{name}` was"))
}

/// The named engrams, or else the `known` ones as they are now, with successors in place of retired ones.
fn sources(
    knowledge: &Knowledge<'_>,
    named: &[String],
    known: &[Source],
) -> Result<Vec<Source>, ReflectError> {
    match named {
        [] => Ok(known
            .iter()
            .filter_map(|source| Some(knowledge.source(knowledge.heir(knowledge.locate(source)?))))
            .collect()),
        _ => named.iter().map(|id| knowledge.named(id)).collect(),
    }
}

impl Reflections {
    /// Writes a section, and records its sources and text, so that it never comes back as feedback. Gives its id.
    pub fn write(
        &mut self,
        writing: &SectionDraft,
        knowledge: &Knowledge<'_>,
        author: &Author,
    ) -> Result<String, ReflectError> {
        let name = page_path(&writing.page)?;
        let mut page = match self.page(&name) {
            Err(_) if !self.pact()?.allows(&name) => return Err(ReflectError::Path(name)),
            Err(_) => {
                let stem = split_path(strip_md(&name).unwrap_or(&name))
                    .1
                    .replace(['-', '_'], " ");
                let title: String = stem
                    .chars()
                    .take(1)
                    .flat_map(char::to_uppercase)
                    .chain(stem.chars().skip(1))
                    .collect();
                Page::new(Engram::parse(&name, format!("\n# {title}\n").as_bytes()))
            }
            Ok(page) => page,
        };
        let heading = squeeze(writing.section.trim_start_matches('#'));
        let plain = |text: &str| {
            Engram::parse("", text.as_bytes())
                .headings()
                .first()
                .map(|heading| fold(&heading.text))
        };
        let wanted = plain(&format!("## {heading}"));
        let known = page.section(&heading).or_else(|| {
            page.sections
                .iter()
                .find(|section| Some(fold(&section.heading)) == wanted)
        });
        let is_removed = |record: &Record| {
            page.section(&record.id).is_none()
                && (record.id == heading
                    || plain(&self.decoded(&kept_path(&name, &record.id))) == wanted)
        };
        // A question about a person's edit holds their text until they have answered.
        let is_asked_about = |id: &str| {
            let asks = |thread: &Thread| {
                thread
                    .messages
                    .last()
                    .is_some_and(|last| last.text.contains(EDIT_FENCE))
            };
            self.threads(&name)
                .iter()
                .any(|thread| thread.section == id && thread.waits_for_person() && asks(thread))
        };
        let record = known
            .and_then(|section| page.record(&section.id))
            .cloned()
            .unwrap_or_default();
        let is_held = match known {
            Some(section) => {
                page.is_edited(section) || record.by_person || is_asked_about(&section.id)
            }
            None => page.records.iter().any(is_removed),
        };
        if author.is_agent && is_held {
            return Err(ReflectError::PersonWrote);
        }
        let text = format!(
            "## {}\n\n{}\n",
            known.map_or(&heading, |section| &section.heading),
            writing.content.replace("\r\n", "\n").trim()
        );
        if heading.is_empty() || writing.content.trim().is_empty() || !Page::is_one_section(&text) {
            return Err(ReflectError::Invalid(
                "give a section's heading and its content, with no H1, H2, id line or open code fence in it",
            ));
        }
        let sources = sources(knowledge, &writing.sources, &record.sources)?;
        if sources.is_empty() {
            return Err(ReflectError::Invalid(
                "a section needs sources; name the engrams that it rests on",
            ));
        }
        let id = known.map_or_else(
            || {
                Checksum::of(format!("{name} {heading} {}", page.file.text())).to_string()[..8]
                    .to_owned()
            },
            |section| section.id.clone(),
        );
        self.keep(
            &name,
            &mut page,
            Record {
                id: id.clone(),
                sources,
                ..record
            },
            Some(&text),
        )?;
        if !self.files.contains_key(SEEN_PACT) {
            self.settle_pact();
        }
        Ok(id)
    }

    /// Resolves a person's edit or a stale section, and leaves its text as it is. `named` replaces its sources.
    pub fn settle(
        &mut self,
        page: &str,
        section: &str,
        how: Settlement,
        named: &[String],
        knowledge: &Knowledge<'_>,
    ) -> Result<(), ReflectError> {
        let name = page_path(page)?;
        let mut page = self.page(&name)?;
        let (mut record, text) = found(&page, section)?;
        let is_edited = record.hash != text.as_deref().map(hash);
        if is_edited == (how == Settlement::Current) {
            return Err(ReflectError::Invalid(
                "a person's edit is settled as applied or wording, and a stale section as current",
            ));
        }
        let now = sources(knowledge, named, &record.sources)?;
        let is_as_before = |source: &Source| {
            record
                .sources
                .iter()
                .any(|known| known.checksum == source.checksum)
        };
        if how == Settlement::Applied
            && now.len() == record.sources.len()
            && now.iter().all(is_as_before)
        {
            return Err(ReflectError::Invalid(
                "no source of the section has changed; change the engrams first, and name any new one as a source",
            ));
        } else if how != Settlement::Wording || !named.is_empty() {
            record.sources = now;
        }
        self.keep(&name, &mut page, record, text.as_deref())
    }

    /// Records that the pages follow the pact as it is now.
    pub fn settle_pact(&mut self) {
        self.files
            .insert(SEEN_PACT.into(), self.decoded(PACT).into());
    }

    /// Appends a message, and gives its thread's id. An agent that starts a thread on an edited section
    /// thereby takes the edit in, and its diff goes into the thread.
    pub fn comment(&mut self, comment: &Comment, author: &Author) -> Result<String, ReflectError> {
        let (name, mut text) = (page_path(&comment.page)?, comment.text.trim().to_owned());
        let (mut page, path) = (self.page(&name)?, self.threads_file(&name));
        if text.is_empty() && !comment.resolve {
            return Err(ReflectError::Invalid("the comment is empty; give its text"));
        }
        let mut thread = if let Some(id) = &comment.thread {
            let known = self
                .threads(&name)
                .into_iter()
                .find(|thread| thread.id == id.trim_start_matches("t:"));
            known.ok_or_else(|| ReflectError::NotFound(format!("the thread `{id}` was")))?
        } else {
            let (record, now) = found(&page, &comment.section)?;
            if comment
                .quote
                .as_ref()
                .is_some_and(|quote| !quotes(quote, now.as_deref().unwrap_or_default()))
            {
                return Err(ReflectError::Invalid(
                    "the quote is not in that section; copy it exactly",
                ));
            }
            let id = Checksum::of(format!("{} {}", self.decoded(&path), author.byline)).to_string()
                [..8]
                .to_owned();
            let thread = Thread {
                id,
                section: record.id.clone(),
                quote: comment.quote.clone(),
                ..Thread::default()
            };
            let is_edited = record.hash != now.as_deref().map(hash);
            if author.is_agent && is_edited {
                let change = engram_model::FileChange::new(
                    "",
                    &name,
                    Some(self.decoded(&kept_path(&name, &record.id)).into()),
                    now.clone().map(Into::into),
                );
                text += &format!(
                    "\n\n{EDIT_FENCE}\n{}\n```",
                    change.diff().lines().skip(3).collect::<Vec<_>>().join("\n")
                );
                self.keep(&name, &mut page, record, now.as_deref())?;
            }
            thread
        };
        thread.resolved = comment.resolve;
        thread.messages.push(Message {
            by_person: !author.is_agent,
            byline: author.byline.clone(),
            text,
        });
        let mut file = Engram::parse(&path, self.files.get(&path).map_or(&[], Vec::as_slice));
        file.append(&thread.render_last())?;
        self.files.insert(path, file.to_bytes());
        Ok(thread.id)
    }

    /// Makes `text` the section as the agent last left it; with no text, forgets the section.
    fn keep(
        &mut self,
        name: &str,
        page: &mut Page,
        record: Record,
        text: Option<&str>,
    ) -> Result<(), ReflectError> {
        let (id, kept) = (record.id.clone(), kept_path(name, &record.id));
        match text {
            Some(text) => {
                page.put(&id, text)?;
                self.files.insert(kept, text.into());
            }
            None => _ = self.files.remove(&kept),
        }
        page.note(
            &id,
            text.map(|text| Record {
                hash: Some(hash(text)),
                ..record
            }),
        )?;
        self.files
            .insert(format!("{FOLDER}{name}"), page.file.to_bytes());
        Ok(())
    }
}

/// A section's record, or a new one if a person added it; and its text, unless a person removed it.
fn found(page: &Page, name: &str) -> Result<(Record, Option<String>), ReflectError> {
    let section = page.section(name);
    let known = page
        .record(section.map_or(name, |section| &section.id))
        .cloned();
    let added = || {
        section.map(|section| Record {
            id: section.id.clone(),
            by_person: true,
            ..Record::default()
        })
    };
    Ok((
        known.or_else(added).ok_or_else(|| missing_section(name))?,
        section.map(|section| section.text.clone()),
    ))
}

#[cfg(test)]
mod tests;
