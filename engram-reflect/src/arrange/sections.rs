//! Removes, renames and moves one section.

use super::{Rearrangement, pages::rebase_links, plain_title};
use engram_model::Engram;

use crate::{
    error::ReflectError,
    page::{Page, generate_id, hash, split_heading},
    paths::{kept_path, page_path},
    reflections::Reflections,
    thread,
};

impl Reflections {
    pub(super) fn rearrange_section(
        &mut self,
        name: &str,
        id: &str,
        wanted: &Rearrangement,
    ) -> Result<(), ReflectError> {
        let mut source = self.page(name)?;
        let section = source.existing_section(id)?;
        let is_edited = source.is_edited(section);
        let mut text = section.text.clone();
        if let Some(title) = &wanted.title {
            let (_, content) = split_heading(&section.text);
            text = format!("## {}\n{content}", plain_title(title)?);
        }
        let mut record = source.record(id).cloned();
        let mut kept = self.files.remove(&kept_path(name, id));
        let target_name = wanted
            .to
            .as_deref()
            .map_or(Ok(name.to_owned()), page_path)?;
        let stays_in_place = !wanted.remove && wanted.to.is_none() && wanted.before.is_none();
        let stays_on_page = !wanted.remove && target_name == name;
        if !stays_in_place {
            source.cut(id)?;
        }
        if !stays_on_page {
            source.remove_record(id)?;
        }
        self.store_page(name, &source);

        if !wanted.remove {
            let mut target = self.page_or_new(&target_name)?;
            let mut new_id = id.to_owned();
            if !stays_on_page {
                if target.section(id).is_some() || target.record(id).is_some() {
                    new_id = generate_id(&format!("{id} {}", target.file.text()));
                }
                let mut moved = Engram::parse("", text.as_bytes());
                rebase_links(&mut moved, name, &target_name, None)?;
                text = moved.text().to_owned();
                self.move_threads(name, id, &target_name, &new_id)?;
            }
            target.place(&new_id, &text, wanted.before.as_deref())?;
            if (wanted.title.is_some() || !stays_on_page) && target.shares_heading(&new_id) {
                return Err(ReflectError::Invalid(
                    "that page has a section with this heading; give another title",
                ));
            }
            if let Some(mut record) = record.take() {
                // A person's edit stays in the queue, wherever its section goes.
                if !is_edited {
                    record.hash = Some(hash(&text));
                    kept = Some(text.into());
                }
                record.id.clone_from(&new_id);
                target.set_record(record)?;
            }
            self.files
                .extend(kept.map(|kept| (kept_path(&target_name, &new_id), kept)));
            self.store_page(&target_name, &target);
        }
        if !stays_on_page && self.is_spent(name, &source) {
            self.remove_page(name);
        }
        Ok(())
    }

    /// Whether a page has nothing left but its title, and nobody waits in one of its threads.
    fn is_spent(&self, name: &str, page: &Page) -> bool {
        page.sections.is_empty()
            && page.records.is_empty()
            && !page.has_loose_text()
            && self.threads(name).iter().all(|thread| thread.resolved)
    }

    fn move_threads(
        &mut self,
        page: &str,
        id: &str,
        target: &str,
        new_id: &str,
    ) -> Result<(), ReflectError> {
        let path = self.threads_file(page, &self.orphaned_threads());
        let (moved, left) = thread::take_section(&self.decoded(&path), id, new_id);
        if moved.is_empty() {
            return Ok(());
        }
        if left.trim().is_empty() {
            self.files.remove(&path);
        } else {
            self.files.insert(path, left.into());
        }
        self.append_to_threads(target, &format!("\n{moved}"))
    }
}
