//! Dendron: a workspace has `dendron.yml`. Notes lie side by side in its vaults, the dots in their
//! file names make a hierarchy, and a wikilink has its label first.

use super::conventions::{Settings, Surroundings, within_domain};
use crate::{
    checksum::Checksum,
    date::Date,
    engram::Engram,
    text::{squeeze, strip_md},
    value::Value,
    yaml,
};

const MARKER: &str = "dendron.yml";
const MILLISECONDS_PER_DAY: i64 = 86_400_000;
/// The first parts of the names under which people keep their templates.
const TEMPLATE_HIERARCHIES: [&str; 2] = ["templates", "template"];

pub(super) fn detect(folder: &impl Surroundings) -> Option<Settings> {
    if !folder.has(MARKER) {
        return None;
    }
    let config = yaml::parse(&folder.text_of(MARKER)).unwrap_or(Value::Null);
    let vaults = config.get("workspace").unwrap_or(&config).get("vaults");
    let note_folders = vaults
        .map_or(&[][..], Value::items)
        .iter()
        .filter_map(|vault| {
            let path = vault.get("fspath")?.as_str()?;
            let is_self_contained =
                vault.get("selfcontained").and_then(Value::as_str) == Some("true");
            let notes = if is_self_contained { "/notes" } else { "" };
            within_domain(folder, &format!("{path}{notes}"))
        });
    Some(Settings {
        note_folders: note_folders.collect(),
        ..Settings::default()
    })
}

pub(super) fn complete(note: &mut Engram) {
    let text_of =
        |key: &str| Some(squeeze(note.field(key)?.value.as_str()?)).filter(|text| !text.is_empty());
    let description = text_of("desc");
    let created = text_of("created").and_then(|written| day_at(&written));
    let updated = text_of("updated").and_then(|written| day_at(&written));
    let id = text_of("id");

    let summary = &mut note.summary;
    summary.description = summary.description.take().or(description);
    summary.recorded_at = summary.recorded_at.or(created);
    summary.traits.updated = updated.or(summary.traits.updated);
    summary.traits.other_names.extend(id);
    let top = summary.stem().split_once('.').map(|(top, _)| top);
    summary.traits.is_template |= top.is_some_and(|top| TEMPLATE_HIERARCHIES.contains(&top));
}

pub(super) fn parent_of(stem: &str) -> Option<&str> {
    let (parent, _) = stem.rsplit_once('.')?;
    Some(parent)
}

/// Returns the name of the note `stem` below `parent`, which may be written as a folder.
pub(super) fn stem_under(parent: &str, stem: &str) -> String {
    let parent = strip_md(parent).unwrap_or(parent).replace('/', ".");
    format!("{parent}.{stem}")
        .trim_start_matches('.')
        .to_owned()
}

pub(super) fn required_fields(unique: &str, today: Date) -> Vec<(&'static str, Value)> {
    let milliseconds = i64::from(today.days_since(epoch())) * MILLISECONDS_PER_DAY;
    let time = Value::Literal(milliseconds.to_string());
    vec![
        ("id", Checksum::of(unique).to_string().into()),
        ("created", time.clone()),
        ("updated", time),
    ]
}

/// Returns the day of a time in milliseconds since 1970.
fn day_at(written: &str) -> Option<Date> {
    let days = written.parse::<i64>().ok()? / MILLISECONDS_PER_DAY;
    let day = epoch().plus_days(days.try_into().ok()?);
    (days > 0 && !day.is_far_future()).then_some(day)
}

fn epoch() -> Date {
    Date::new(1970, 1, 1).expect("the calendar has this day")
}
