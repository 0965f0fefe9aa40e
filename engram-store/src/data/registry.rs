//! `domains.json`: which folder each known domain has, and the rules that recognise a moved one.

use std::path::{Path, PathBuf};

use engram_model::text::fold;
use serde::{Deserialize, Serialize};

use super::identity::{DomainId, Evidence, Fingerprint, Identified, Identity};

/// Every domain that is registered or has durable records.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Registry {
    domains: Vec<Identity>,
}

impl Registry {
    /// Returns the id of the domain that is at `root` now.
    pub(crate) fn id_at(&self, root: &Path) -> Option<DomainId> {
        Some(self.domains[self.position_at(root)?].id)
    }

    /// Returns the folder that the domain `id` has now.
    pub(crate) fn root_of(&self, id: DomainId) -> Option<&Path> {
        Some(&self.get(id)?.root)
    }

    /// Like [`root_of`](Self::root_of), provided that the domain is certain to have come there
    /// from `former_root`.
    pub(super) fn certain_root_of(&self, id: DomainId, former_root: &Path) -> Option<PathBuf> {
        let identity = self.get(id)?;
        let is_certain = identity.root == former_root
            || identity.former_roots.iter().any(|root| root == former_root);
        is_certain.then(|| identity.root.clone())
    }

    /// Says which domain each of these names and folders is, and updates the entries of the known
    /// ones. A folder that is no known domain gets a free id, and no entry.
    pub(super) fn identify(&mut self, domains: &[(&str, &Path)]) -> Vec<Identified> {
        // Certain moves are settled first, since another folder may have taken the old place.
        let certain_moves: Vec<Option<PathBuf>> = domains
            .iter()
            .map(|(_, root)| self.follow_fingerprint(root))
            .collect();
        let mut identified = Vec::new();
        for (&(name, root), certain_move) in domains.iter().zip(certain_moves) {
            let moved_from = certain_move.or_else(|| self.follow_name(name, root));
            // The entry of a folder that is gone keeps what will help to recognise it.
            if let Some(position) = self.position_at(root)
                && root.exists()
            {
                let identity = &mut self.domains[position];
                identity.name = name.to_owned();
                identity.fingerprint = Fingerprint::of(root);
            }
            identified.push(Identified {
                id: self.id_at(root).unwrap_or_else(|| self.free_id(root)),
                moved_from,
            });
        }
        identified
    }

    /// Gives the domain at `root` an entry, unless it has one.
    pub(super) fn enroll(&mut self, name: &str, root: &Path) {
        if self.position_at(root).is_none() {
            self.adopt(self.free_id(root), name, root);
        }
    }

    /// Adds an entry with this id, unless the id or the folder has one.
    pub(super) fn adopt(&mut self, id: DomainId, name: &str, root: &Path) {
        // JSON can't hold a path that is not Unicode. Such a domain keeps the id of its folder.
        if self.get(id).is_none() && self.position_at(root).is_none() && root.to_str().is_some() {
            self.domains.push(Identity::new(id, name, root));
        }
    }

    /// Records the user's word that the domain at `from` is now at `to`. It is taken only if the
    /// old folder is gone, and the new one is no other known domain.
    pub(super) fn declare_move(&mut self, from: &Path, to: &Path) {
        if let Some(position) = self.position_at(from)
            && !from.exists()
            && self.position_at(to).is_none()
        {
            self.domains[position].move_to(to, Evidence::Certain);
        }
    }

    /// Moves the entry whose very folder is at `root` now, and returns where it was.
    fn follow_fingerprint(&mut self, root: &Path) -> Option<PathBuf> {
        let fingerprint = Some(Fingerprint::of(root)?);
        // A snapshot of a file system repeats the fingerprint, so the old folder must have left.
        let has_come_here = |identity: &Identity| {
            identity.fingerprint == fingerprint && Fingerprint::of(&identity.root) != fingerprint
        };
        let position = self.domains.iter().position(has_come_here)?;
        // The entry goes to the front, so that it is found before that of a domain which had this
        // place earlier and has not been seen since.
        let mut identity = self.domains.remove(position);
        let former_root = identity.move_to(root, Evidence::Certain);
        self.domains.insert(0, identity);
        Some(former_root)
    }

    /// Moves an entry of this name whose folder is gone to `root`, if that has no entry yet, and
    /// returns where it was.
    fn follow_name(&mut self, name: &str, root: &Path) -> Option<PathBuf> {
        if self.position_at(root).is_some() || !root.exists() {
            return None;
        }
        let left_behind = self
            .domains
            .iter_mut()
            .rfind(|identity| fold(&identity.name) == fold(name) && !identity.root.exists())?;
        Some(left_behind.move_to(root, Evidence::Guessed))
    }

    fn free_id(&self, root: &Path) -> DomainId {
        let mut id = DomainId::of_folder(root);
        while self.get(id).is_some() {
            id = id.next();
        }
        id
    }

    fn get(&self, id: DomainId) -> Option<&Identity> {
        self.domains.iter().find(|identity| identity.id == id)
    }

    fn position_at(&self, root: &Path) -> Option<usize> {
        self.domains
            .iter()
            .position(|identity| identity.root == root)
    }
}
