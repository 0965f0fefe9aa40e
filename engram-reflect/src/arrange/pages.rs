//! Removes, retitles, moves and reorders whole pages.

use engram_graph::{join_path, relative_path};
use engram_model::{
    EditError, Engram, LinkForm, Value,
    text::{fold, split_path},
};

use super::{Rearrangement, plain_title};
use crate::{
    error::ReflectError,
    page::{ORDER_KEY, Page},
    paths::{FOLDER, kept_path, page_path, threads_path},
    reflections::Reflections,
};

impl Reflections {
    pub(super) fn rearrange_page(
        &mut self,
        name: &str,
        wanted: &Rearrangement,
    ) -> Result<(), ReflectError> {
        let mut page = self.page(name)?;
        if wanted.remove {
            self.remove_page(name);
            return Ok(());
        }
        if let Some(title) = &wanted.title {
            page.retitle(&plain_title(title)?)?;
            self.store_page(name, &page);
        }
        if let Some(other) = &wanted.before {
            self.put_page_before(name, &page_path(other)?)?;
        }
        match &wanted.to {
            Some(path) => self.move_page(name, &page_path(path)?),
            None => Ok(()),
        }
    }

    /// Removes a page with its threads, and with what is kept of its sections.
    pub(super) fn remove_page(&mut self, name: &str) {
        for (path, _) in self.files_of(name, name) {
            self.files.remove(&path);
        }
    }

    /// Returns the path of each file of the page `name`, and the path that it has as `new_name`.
    fn files_of(&self, name: &str, new_name: &str) -> Vec<(String, String)> {
        let mut files = vec![
            (format!("{FOLDER}{name}"), format!("{FOLDER}{new_name}")),
            (
                self.threads_file(name, &self.orphaned_threads()),
                threads_path(new_name),
            ),
        ];
        for record in self.page(name).map(|page| page.records).unwrap_or_default() {
            files.push((kept_path(name, &record.id), kept_path(new_name, &record.id)));
        }
        files
    }

    fn move_page(&mut self, name: &str, new_name: &str) -> Result<(), ReflectError> {
        if name == new_name {
            return Ok(());
        }
        // Two names that differ only in case are one file on many disks.
        let is_taken = self.pages().any(|page| fold(page) == fold(new_name));
        if is_taken || self.files.contains_key(&threads_path(new_name)) {
            return Err(ReflectError::Invalid(
                "a page or its threads have that path; choose another, or move the sections there",
            ));
        }
        if !self.pact()?.allows(new_name) {
            return Err(ReflectError::Path(new_name.to_owned()));
        }
        for (path, new_path) in self.files_of(name, new_name) {
            let bytes = self.files.remove(&path);
            self.files.extend(bytes.map(|bytes| (new_path, bytes)));
        }
        for linking in Vec::from_iter(self.pages().map(str::to_owned)) {
            let old_place = if linking == new_name { name } else { &linking };
            let page = self.page(&linking)?;
            let mut file = page.file.clone();
            rebase_links(&mut file, old_place, &linking, Some((name, new_name)))?;
            if file.text() != page.file.text() {
                self.take_in_repairs(&linking, &page, Page::new(file))?;
            }
        }
        Ok(())
    }

    /// Stores the `repaired` form of `page`, so that its new links are not taken for a person's edit.
    fn take_in_repairs(
        &mut self,
        name: &str,
        page: &Page,
        mut repaired: Page,
    ) -> Result<(), ReflectError> {
        for section in page
            .sections
            .iter()
            .filter(|section| !page.is_edited(section))
        {
            let tracked = repaired.tracked(&section.id)?;
            if tracked.is_edited() {
                self.take_in(name, &mut repaired, tracked)?;
            }
        }
        self.store_page(name, &repaired);
        Ok(())
    }

    /// Numbers all pages in their frontmatter, with `name` right in front of `other`.
    fn put_page_before(&mut self, name: &str, other: &str) -> Result<(), ReflectError> {
        self.page(other)?;
        let mut names = Vec::from_iter(self.outline().into_iter().map(|info| info.page));
        names.retain(|page| page != name);
        let Some(position) = names.iter().position(|page| page == other) else {
            return Ok(());
        };
        names.insert(position, name.to_owned());
        for (number, name) in (1..).zip(&names) {
            let mut page = self.page(name)?;
            page.file
                .set(ORDER_KEY, Value::Literal(format!("{number}")))?;
            self.store_page(name, &page);
        }
        Ok(())
    }
}

/// Rewrites the relative links of a text that stood on the page `from` and now stands on `to`.
/// `moved` gives the old and the new name of a page that they may lead to.
pub(super) fn rebase_links(
    file: &mut Engram,
    from: &str,
    to: &str,
    moved: Option<(&str, &str)>,
) -> Result<(), EditError> {
    let folder_of = |page: &str| split_path(&format!("{FOLDER}{page}")).0.to_owned();
    let mut retargeted = Vec::new();
    for link in file.summary().links.iter().chain(file.file_links()) {
        let is_path = matches!(link.form, LinkForm::Markdown | LinkForm::Definition);
        let is_relative = is_path && !link.target.is_empty() && !link.target.starts_with('/');
        let Some(mut path) = join_path(&folder_of(from), &link.target).filter(|_| is_relative)
        else {
            continue;
        };
        match moved {
            Some((old, new)) if path.strip_prefix(FOLDER) == Some(old) => {
                path = format!("{FOLDER}{new}")
            }
            _ if folder_of(from) == folder_of(to) => continue,
            _ => {}
        }
        retargeted.push((
            link.clone(),
            relative_path(&folder_of(to), &path).replace(' ', "%20"),
        ));
    }
    file.retarget(&retargeted)
}
