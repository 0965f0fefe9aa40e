//! Plans a new engram, under a title and a path that are free.

use engram_model::{
    Address, Engram, Value,
    text::{self, excerpt, fold, squeeze},
};

use super::{Place, Plan, PlanError};
use crate::node::Node;

/// The longest title. The message of [`PlanError::BadTitle`] states this number too.
const MAX_TITLE_CHARS: usize = 500;
const NEW_EXTENSION: &str = ".md";
/// An error quotes this many characters of a bad path.
const QUOTED_PATH_CHARS: usize = 100;
/// Some file systems allow none of these characters in a name.
const RESERVED_IN_PATHS: &str = ":*?\"<>|";

/// An engram to be written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct NewEngram {
    /// Its title, which also names the file.
    pub title: String,
    /// Its markdown. Frontmatter at the top of it is taken over.
    pub content: String,
    /// Its tags.
    pub tags: Vec<String>,
    /// Further frontmatter fields.
    pub fields: Vec<(String, Value)>,
    /// The folder within the domain.
    pub folder: Option<String>,
}

impl NewEngram {
    /// Makes an engram with this title and markdown.
    pub fn new(title: impl Into<String>, content: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            content: content.into(),
            ..Self::default()
        }
    }
}

impl Plan<'_> {
    /// Writes a new engram into `domain`. It never takes the place or the title of another.
    pub fn create(&mut self, domain: &str, new: &NewEngram) -> Result<Address, PlanError> {
        let place = self.create_at(domain, new)?;
        Ok(self.address_of(&place))
    }

    pub(super) fn create_at(&mut self, domain: &str, new: &NewEngram) -> Result<Place, PlanError> {
        let title = clean_title(&new.title)?;
        let folder = clean_path(new.folder.as_deref().unwrap_or_default())?;
        let folder = (self.folder_spelling)(domain, &folder);
        let chosen_folder = new.folder.is_some().then_some(folder.as_str());
        self.claim_title(domain, &title, chosen_folder, None)?;
        let conventions = self.conventions_of(&Place::new(domain, ""));
        let (folder, stem) = conventions.place_for(chosen_folder, &title);
        let place = self.free_place(domain, &folder, &stem, NEW_EXTENSION, None)?;
        *self.edit_file(&place.domain, &place.path)? = self.compose(&place, new, &title)?;
        Ok(place)
    }

    /// Returns the file that `new` becomes at `place`.
    pub(super) fn compose(
        &self,
        place: &Place,
        new: &NewEngram,
        title: &str,
    ) -> Result<Engram, PlanError> {
        let conventions = self.conventions_of(place);
        let content = new.content.trim_start_matches('\u{FEFF}');
        let given = self.parse(place, content.as_bytes());
        let mut engram = self.parse(place, conventions.empty_note().as_bytes());
        let unique = format!("{} {}", place.path, self.signature.stamp());
        for (key, value) in conventions.required_fields(&unique, self.signature.today) {
            engram.set(key, value)?;
        }
        for (key, value) in self.frontmatter(new, title, &given) {
            if value != Value::Null {
                engram.set(&key, value)?;
            }
        }
        if !given.body().trim().is_empty() {
            let body = given.body().trim_start_matches(['\n', '\r']);
            engram.append(&format!("\n{body}"))?;
        }
        Ok(engram)
    }

    /// Returns the fields of a new engram in the order in which they are written. `given` is its
    /// parsed content. A field whose value is null is not to be written.
    fn frontmatter(&self, new: &NewEngram, title: &str, given: &Engram) -> Vec<(String, Value)> {
        let mut fields: Vec<(String, Value)> = vec![
            ("type".into(), "engram".into()),
            ("title".into(), Value::Null),
            ("tags".into(), Value::Null),
            ("status".into(), "stable".into()),
            ("recorded_at".into(), self.signature.today.into()),
        ];
        let mut tags = given.summary().tags.clone();
        tags.extend(tag_list(new.tags.clone()).tags());

        // A later value replaces an earlier one, except that tags add up.
        let given_fields = given
            .fields()
            .iter()
            .map(|field| (&field.key, &field.value));
        let further_fields = new.fields.iter().map(|(key, value)| (key, value));
        for (key, value) in given_fields.chain(further_fields) {
            if text::key(key) == "tags" {
                tags.extend(value.tags());
            } else {
                set_field(&mut fields, key, value.clone());
            }
        }
        set_field(&mut fields, "title", title.into());
        set_field(&mut fields, "generated", self.signature.stamp());
        let tags = text::distinct(tags);
        if !tags.is_empty() {
            set_field(&mut fields, "tags", tag_list(tags));
        }
        fields
    }

    /// Refuses a title that is taken, unless the caller chose another folder for it on purpose.
    /// `claimant` is the engram that is to get the title, if it exists already.
    pub(super) fn claim_title(
        &mut self,
        domain: &str,
        title: &str,
        chosen_folder: Option<&str>,
        claimant: Option<Node>,
    ) -> Result<(), PlanError> {
        for node in self.graph.titled(domain, title) {
            // A heading that many notes share is nobody's title.
            if Some(node) == claimant || self.graph.title(node) != self.graph.summary(node).title {
                continue;
            }
            let rival = self.graph.summary(node);
            let is_set_apart = chosen_folder.is_some_and(|ours| fold(ours) != fold(rival.folder()));
            if !is_set_apart && !rival.is_template() {
                return Err(PlanError::Exists {
                    title: rival.title.clone(),
                    path: rival.path.clone(),
                });
            }
            self.warn(format!(
                "{} has the same title, so links by title go to the nearer one",
                rival.path
            ));
        }
        Ok(())
    }

    /// Returns a place for `stem` in `folder` that no file has, in any letter case, and no
    /// permalink claims. The `current_path` of an engram that is being renamed counts as free.
    pub(super) fn free_place(
        &mut self,
        domain: &str,
        folder: &str,
        stem: &str,
        extension: &str,
        current_path: Option<&str>,
    ) -> Result<Place, PlanError> {
        let mut first_choice = stem.to_owned();
        if !folder.is_empty() {
            first_choice = format!("{folder}/{first_choice}");
        }
        let mut bare_path = first_choice.clone();
        let mut number = 1;
        loop {
            let place = Place::new(domain, &format!("{bare_path}{extension}"));
            if !self.is_claimed(domain, &bare_path, current_path) {
                // On macOS and Windows, a name that differs only in case is the same file.
                if let Some(current) =
                    current_path.filter(|current| fold(current) == fold(&place.path))
                {
                    return Ok(Place::new(domain, current));
                }
                if self.draft(&place)?.after.is_none() {
                    return Ok(place);
                }
            }
            number += 1;
            bare_path = format!("{first_choice}-{number}");
        }
    }

    /// Returns whether an engram, other than the one at `ignored_path`, has `bare_path` as its
    /// path or permalink.
    fn is_claimed(&self, domain: &str, bare_path: &str, ignored_path: Option<&str>) -> bool {
        let Some(names) = self.graph.names_in(domain) else {
            return false;
        };
        let mut claimants = names.by_path(bare_path).nodes.into_owned();
        claimants.extend(names.permalink_owner(bare_path));
        claimants
            .into_iter()
            .any(|node| Some(names.summary(node).path.as_str()) != ignored_path)
    }
}

/// Sets the field `key`, however it is spelled in `fields`, or adds it at the end.
fn set_field(fields: &mut Vec<(String, Value)>, key: &str, value: Value) {
    let wanted = text::key(key);
    match fields
        .iter_mut()
        .find(|(known, _)| text::key(known) == wanted)
    {
        Some((_, slot)) => *slot = value,
        None => fields.push((key.to_owned(), value)),
    }
}

fn tag_list(tags: Vec<String>) -> Value {
    Value::List(tags.into_iter().map(Value::Text).collect())
}

/// Returns `title` with single spaces, or why it can't be a title.
pub(super) fn clean_title(title: &str) -> Result<String, PlanError> {
    let title = title.trim();
    if title.is_empty() {
        return Err(PlanError::BadTitle("is blank"));
    }
    if title.chars().count() > MAX_TITLE_CHARS {
        return Err(PlanError::BadTitle("is too long"));
    }
    if title.contains(|character: char| character.is_control() && character != '\t') {
        return Err(PlanError::BadTitle(
            "holds a line break or control character",
        ));
    }
    Ok(squeeze(title))
}

/// Returns `path` with `/` between its components and none around it. Refuses a path that is
/// absolute, climbs, is hidden, or could not be written on some system.
pub(super) fn clean_path(path: &str) -> Result<String, PlanError> {
    let unified = path.trim().replace('\\', "/");
    let components: Vec<_> = unified
        .split('/')
        .filter(|component| !matches!(*component, "" | "."))
        .collect();
    let is_reserved =
        |character: char| character.is_control() || RESERVED_IN_PATHS.contains(character);
    let is_refused = |component: &&str| {
        component.starts_with(['.', '~'])
            || component.contains(is_reserved)
            || text::is_refused_by_windows(component)
    };
    if unified.starts_with('/') || components.iter().any(is_refused) {
        return Err(PlanError::BadPath(excerpt(path, QUOTED_PATH_CHARS)));
    }
    Ok(components.join("/"))
}
