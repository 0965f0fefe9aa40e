use engram_model::{
    Address, Engram, Value,
    text::{self, excerpt, file_stem, fold, squeeze},
};

use super::{Place, Plan, PlanError};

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
    /// An engram with this title and markdown.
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
        self.claim_title(domain, &title, new.folder.as_ref().map(|_| &*folder), None)?;
        let place = self.free_place(domain, &folder, &title, None)?;

        let given = Engram::parse(
            &place.1,
            new.content.trim_start_matches('\u{FEFF}').as_bytes(),
        );
        let mut fields: Vec<(String, Value)> = vec![
            ("type".into(), "engram".into()),
            ("title".into(), Value::Null),
        ];
        let mut tags = given.summary().tags.clone();
        tags.extend(Value::List(new.tags.iter().map(|tag| tag.as_str().into()).collect()).tags());
        fields.extend([
            ("tags".into(), Value::Null),
            ("status".into(), "stable".into()),
        ]);
        fields.push(("recorded_at".into(), self.signature.today.into()));
        let taken_over = given
            .fields()
            .iter()
            .map(|field| (field.key.clone(), field.value.clone()));
        let ours = [
            ("title".to_owned(), title.as_str().into()),
            ("generated".to_owned(), self.signature.stamp()),
        ];
        for (key, value) in taken_over.chain(new.fields.iter().cloned()).chain(ours) {
            match fields
                .iter_mut()
                .find(|(known, _)| text::key(known) == text::key(&key))
            {
                _ if text::key(&key) == "tags" => tags.extend(value.tags()),
                Some((_, slot)) => *slot = value,
                None => fields.push((key, value)),
            }
        }
        let tags = text::distinct(tags);
        if !tags.is_empty() {
            fields[2].1 = Value::List(tags.into_iter().map(Value::Text).collect());
        }
        let mut engram = Engram::parse(&place.1, b"");
        for (key, value) in fields
            .into_iter()
            .filter(|(_, value)| *value != Value::Null)
        {
            engram.set(&key, value)?;
        }
        if !given.body().trim().is_empty() {
            engram.append(&format!(
                "\n{}",
                given.body().trim_start_matches(['\n', '\r'])
            ))?;
        }
        *self.edit_file(&place.0, &place.1)? = engram;
        Ok(place)
    }

    /// Refuses a title that is taken, unless the caller chose another folder for it on purpose.
    pub(super) fn claim_title(
        &mut self,
        domain: &str,
        title: &str,
        chosen_folder: Option<&str>,
        own: Option<crate::Node>,
    ) -> Result<(), PlanError> {
        let graph = self.graph;
        for &rival in graph
            .titled(domain, title)
            .iter()
            .filter(|&&rival| Some(rival) != own)
        {
            let rival = graph.summary(rival);
            if chosen_folder.is_none_or(|folder| fold(folder) == fold(rival.folder()))
                && !rival.is_template()
            {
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

    /// A path for `title` in `folder` that no file has, in any letter case, and no permalink claims.
    pub(super) fn free_place(
        &mut self,
        domain: &str,
        folder: &str,
        title: &str,
        own: Option<&str>,
    ) -> Result<Place, PlanError> {
        let stem = format!(
            "{folder}{}{}",
            if folder.is_empty() { "" } else { "/" },
            file_stem(title)
        );
        let names = self.graph.names_in(domain);
        let mut n = 0;
        loop {
            n += 1;
            let bare = if n == 1 {
                stem.clone()
            } else {
                format!("{stem}-{n}")
            };
            let place = (domain.to_owned(), format!("{bare}.md"));
            let claims = names.into_iter().flat_map(|names| {
                names
                    .by_path(&bare)
                    .nodes
                    .into_owned()
                    .into_iter()
                    .chain(names.permalink_owner(&bare))
            });
            let is_claimed = claims
                .into_iter()
                .any(|node| Some(&*self.graph.summary(node).path) != own);
            if !is_claimed && (own == Some(&place.1) || self.draft(&place)?.after.is_none()) {
                return Ok(place);
            }
        }
    }
}

pub(super) fn clean_title(title: &str) -> Result<String, PlanError> {
    let title = title.trim();
    match title {
        "" => Err(PlanError::BadTitle("is blank")),
        _ if title.chars().count() > 500 => Err(PlanError::BadTitle("is too long")),
        _ if title.contains(|c: char| c.is_control() && c != '\t') => Err(PlanError::BadTitle(
            "holds a line break or control character",
        )),
        _ => Ok(squeeze(title)),
    }
}

/// `path` with `/` between its parts and none around it.
pub(super) fn clean_path(path: &str) -> Result<String, PlanError> {
    let unified = path.trim().replace('\\', "/");
    let parts: Vec<_> = unified
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let is_odd = |part: &&str| {
        part.starts_with(['.', '~'])
            || part.contains(|c: char| c.is_control() || ":*?\"<>|".contains(c))
    };
    if unified.starts_with('/') || parts.iter().any(is_odd) {
        return Err(PlanError::BadPath(excerpt(path, 100)));
    }
    Ok(parts.join("/"))
}
