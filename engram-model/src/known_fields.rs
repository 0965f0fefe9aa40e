//! Reads the frontmatter fields that have a meaning, and reports those that hold nonsense.

use std::fmt::Display;

use crate::{
    date::{Date, Period},
    frontmatter::{Field, Frontmatter, Syntax},
    lifecycle::{Status, Window},
    problem::{Problem, ProblemKind},
    text::{distinct, excerpt, squeeze, starts_with_digit},
    value::Value,
};

const MAX_SALIENCE: f32 = 10.0;
/// The most characters of a value that a message quotes.
const MAX_QUOTED_CHARS: usize = 40;

/// Reads typed values from a frontmatter. A field that is blank counts as absent.
pub(crate) struct KnownFields<'a> {
    pub(crate) frontmatter: &'a Frontmatter,
    /// Dataview's fields, which count where the frontmatter lacks the key.
    pub(crate) inline_fields: &'a [Field],
    pub(crate) problems: &'a mut Vec<Problem>,
}

impl<'a> KnownFields<'a> {
    pub(crate) fn title(&self) -> Option<String> {
        // Claude Code's memories and skills have a `name` beside a description or a type.
        let is_described = ["description", "metadata", "type"]
            .iter()
            .any(|key| self.frontmatter.get(key).is_some());
        let keys: &[&str] = if is_described {
            &["title", "name"]
        } else {
            &["title"]
        };
        let field = keys
            .iter()
            .filter_map(|key| self.frontmatter.get(key))
            .find(|field| !field.value.is_blank());
        let value = &field?.value;
        match value.as_str() {
            Some(title) => Some(squeeze(title)),
            // YAML reads `title: [draft]` as a list, which is not what its writer meant.
            None => Some(value.to_string()),
        }
    }

    pub(crate) fn kind(&self) -> Option<String> {
        let nested = || {
            self.frontmatter
                .get("metadata")?
                .value
                .get("type")?
                .as_str()
                .map(squeeze)
        };
        self.text("type").or_else(nested)
    }

    /// Returns the day of the last change. Tools write anything there, so nothing is a fault.
    pub(crate) fn updated(&self) -> Option<Date> {
        let field = self.first_of(&[
            "updated",
            "modified",
            "lastmod",
            "last_updated",
            "date",
            "created",
        ])?;
        field.value.as_str()?.parse().ok()
    }

    pub(crate) fn permalink(&self) -> Option<String> {
        let written = self.text("permalink")?;
        let permalink = written.trim_matches('/');
        (!permalink.is_empty()).then(|| permalink.to_owned())
    }

    pub(crate) fn aliases(&self) -> Vec<String> {
        let Some(field) = self.first_of(&["aliases", "alias"]) else {
            return Vec::new();
        };
        match &field.value {
            Value::Text(names) => distinct(names.split(',').map(squeeze)),
            names => distinct(names.scalars().into_iter().map(squeeze)),
        }
    }

    pub(crate) fn tags(&self) -> Vec<String> {
        match self.first_of(&["tags", "tag"]) {
            // A tag of Logseq's is the name of a page, and may hold any character.
            Some(field) if self.frontmatter.syntax == Syntax::Properties => {
                distinct(field.value.scalars().into_iter().map(squeeze))
            }
            Some(field) => field.value.tags(),
            None => Vec::new(),
        }
    }

    pub(crate) fn status(&self) -> Status {
        Status::new(&self.text("status").unwrap_or_default())
    }

    /// Returns the text of a field on one line. Of a list, only the first item counts.
    pub(crate) fn text(&self, key: &str) -> Option<String> {
        let first_item = self.first_of(&[key])?.value.items().first()?;
        first_item.as_str().map(squeeze)
    }

    pub(crate) fn window(&mut self) -> Window {
        let window = Window {
            valid_from: self.period(&["valid_from"]).map(Period::first),
            valid_to: self.period(&["valid_to"]).map(Period::last),
        };
        if window.is_inverted()
            && let Some(from) = window.valid_from
            && let Some(field) = self.first_of(&["valid_to"])
        {
            let message = format!("the window is inverted: it ends before valid_from, {from}");
            self.report(field, message);
        }
        window
    }

    /// Returns `recorded_at`, or else the latest day in `generated`.
    pub(crate) fn recorded_at(&mut self) -> Option<Date> {
        if let Some(period) = self.period(&["recorded_at"]) {
            return Some(period.first());
        }
        // Other tools put anything in `generated`, so what is no date there is no fault either.
        let stamps = self.first_of(&["generated"])?.value.items();
        stamps
            .iter()
            .filter_map(|stamp| stamp.get("at").unwrap_or(stamp).as_str())
            .filter_map(|written| written.parse().ok())
            .map(Period::first)
            .max()
    }

    pub(crate) fn stale_after(&mut self) -> Option<Date> {
        self.period(&["stale_after", "review_after"])
            .map(Period::first)
    }

    /// Returns the latest day in one or more `{ by, at }` maps or bare dates.
    pub(crate) fn verified_at(&mut self) -> Option<Date> {
        let field = self.first_of(&["verified", "last_verified"])?;
        let stamps = field.value.items().iter();
        stamps
            .filter_map(|stamp| self.verification_period(field, stamp))
            .map(Period::first)
            .max()
    }

    fn verification_period(&mut self, field: &Field, stamp: &Value) -> Option<Period> {
        if let Some(day) = stamp.get("at") {
            return self.read_period(field, day);
        }
        let written = stamp.as_str()?;
        if starts_with_digit(written) {
            return self.read_period(field, stamp);
        }
        // Other tools write `verified: true`, which is no date and no fault.
        written.parse().ok()
    }

    pub(crate) fn salience(&mut self) -> Option<f32> {
        let field = self.first_of(&["salience"])?;
        let written = field.value.as_written();
        if let Ok(salience) = written.trim().replace(',', ".").parse()
            && (0.0..=MAX_SALIENCE).contains(&salience)
        {
            return Some(salience);
        }
        let quoted = excerpt(&written, MAX_QUOTED_CHARS);
        self.report(field, format!("`{quoted}` is not a number from 0 to 10"));
        None
    }

    fn period(&mut self, keys: &[&str]) -> Option<Period> {
        let field = self.first_of(keys)?;
        self.read_period(field, &field.value)
    }

    /// Reads `value`, which is all or part of `field`. A stand-in for "never" gives `None`.
    fn read_period(&mut self, field: &Field, value: &Value) -> Option<Period> {
        match value.as_written().parse::<Period>() {
            Ok(period) if period.first().is_far_future() => None,
            Ok(period) => Some(period),
            Err(error) => {
                self.report(field, error);
                None
            }
        }
    }

    /// Returns the field of the first of `keys` that is present and not blank.
    fn first_of(&self, keys: &[&str]) -> Option<&'a Field> {
        keys.iter()
            .filter_map(|key| {
                let mut inline_fields = self.inline_fields.iter();
                self.frontmatter
                    .get(key)
                    .or_else(|| inline_fields.find(|field| field.key == *key))
            })
            .find(|field| !field.value.is_blank())
    }

    fn report(&mut self, field: &Field, fault: impl Display) {
        let message = format!("{}: {fault}", field.key);
        self.problems
            .push(Problem::new(ProblemKind::Field, field.line, message));
    }
}
