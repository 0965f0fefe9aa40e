//! `domains.json`: which folder each known domain has, and the rules that recognise a moved one.

use std::path::{Path, PathBuf};

use engram_model::text::fold;
use serde::{Deserialize, Serialize};

use super::{
    DataDir,
    identity::{DomainId, Evidence, Fingerprint, Identified, Identity},
};

/// Every domain that is registered or has durable records.
///
/// Two entries have the same folder when a domain has moved into the folder of one that has not
/// been seen since. The earlier entry in the list is then the one that is there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Registry {
    domains: Vec<Identity>,
}

impl Registry {
    /// Returns the id of the domain that is at `root` now.
    pub(crate) fn id_at(&self, root: &Path) -> Option<DomainId> {
        Some(self.domains[self.position_at(root)?].id)
    }

    /// Returns the folder at which the domain `id` was last seen.
    pub(crate) fn root_of(&self, id: DomainId) -> Option<&Path> {
        Some(&self.get(id)?.place.root)
    }

    /// Like [`root_of`](Self::root_of), provided that the domain is certain to have come there
    /// from `former_root`.
    pub(super) fn certain_root_of(&self, id: DomainId, former_root: &Path) -> Option<PathBuf> {
        let Identity {
            place, beside_data, ..
        } = self.get(id)?;
        // Each server has its copy of a database in another place, where a domain's id names its folder.
        let is_a_copy = former_root.ends_with(id.path_in_database())
            || beside_data
                .as_ref()
                .is_some_and(|path| former_root.ends_with(path));
        let is_certain = is_a_copy
            || place.root == former_root
            || place.former_roots.iter().any(|root| root == former_root);
        is_certain.then(|| place.root.clone())
    }

    /// Says which domain each of these names and folders is, and updates the entries of the known
    /// ones. A folder that is no known domain gets a free id, and no entry.
    pub(super) fn identify(
        &mut self,
        domains: &[(&str, &Path)],
        data: &DataDir,
    ) -> Vec<Identified> {
        // Certain moves are settled first, since another folder may have taken the old place.
        let mut certain_moves = Vec::new();
        for (_, root) in domains {
            let moved_from = (self.take_back_guess(root))
                .or_else(|| self.follow_fingerprint(root))
                .or_else(|| self.finish_declared_move(root, data));
            certain_moves.push(moved_from);
        }
        let mut identified = Vec::new();
        for (&(name, root), certain_move) in domains.iter().zip(certain_moves) {
            let moved_from = certain_move.or_else(|| self.follow_name(name, root, data));
            // The entry of a folder that is gone keeps what will help to recognise it.
            if let Some(position) = self.position_at(root)
                && root.exists()
            {
                let identity = &mut self.domains[position];
                identity.name = name.to_owned();
                identity.place.fingerprint = Fingerprint::of(root);
            }
            identified.push(Identified {
                id: self.id_at(root).unwrap_or_else(|| self.free_id(root)),
                moved_from,
            });
        }
        identified
    }

    /// Gives the domain at `root` an entry, unless it has one. A folder that is away gets none if
    /// its entry has followed a guess, so that it can take that entry back.
    pub(super) fn enroll(&mut self, name: &str, root: &Path) {
        let mut left_by_guess = self.domains.iter().flat_map(|known| &known.before_guesses);
        let is_away = !root.exists() && left_by_guess.any(|place| place.root == root);
        if self.position_at(root).is_none() && !is_away {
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

    /// Records the user's word that the domain at `from` is to be at `to`, unless that is another
    /// known domain. The move takes effect once the old folder is gone.
    pub(super) fn declare_move(&mut self, from: &Path, to: &Path) {
        if let Some(position) = self.position_at(from)
            && self.position_at(to).is_none()
        {
            self.domains[position].moving_to = Some(to.to_owned());
        }
    }

    /// Gives each domain its folder in the copy of a database at `copy`.
    pub(super) fn place_under(&mut self, copy: &Path) {
        for identity in &mut self.domains {
            identity.place.root = copy.join(identity.id.path_in_database());
        }
    }

    /// Gives each domain that belongs with the data folder its place under `home`, which holds both.
    pub(super) fn place_beside_data(&mut self, home: &Path) {
        for identity in &mut self.domains {
            if let Some(path) = &identity.beside_data
                && let Ok(root) = dunce::canonicalize(home.join(path))
                && root != identity.place.root
            {
                let former_root = std::mem::replace(&mut identity.place.root, root);
                identity.place.former_roots.push(former_root);
            }
        }
    }

    /// Records that the domain `id` is certain to have moved to `path` beside the data folder, on
    /// whatever machine that is.
    pub(super) fn transfer(&mut self, id: DomainId, path: &Path) {
        for identity in self.domains.iter_mut().filter(|identity| identity.id == id) {
            identity.move_to(path, Evidence::Certain);
            identity.beside_data = Some(path.to_owned());
            identity.place.fingerprint = None;
            identity.before_guesses.clear();
        }
    }

    /// Gives a domain back to the folder at `root`, if it was wrongly guessed to have left that.
    /// It returns the folder of the guess.
    fn take_back_guess(&mut self, root: &Path) -> Option<PathBuf> {
        if self.position_at(root).is_some() || !root.exists() {
            return None;
        }
        let fingerprint = Fingerprint::of(root);
        for identity in &mut self.domains {
            let mut places = identity.before_guesses.iter();
            if let Some(index) =
                places.position(|place| place.root == root && place.fingerprint == fingerprint)
            {
                let true_place = identity.before_guesses.drain(index..).next()?;
                return Some(std::mem::replace(&mut identity.place, true_place).root);
            }
        }
        None
    }

    /// Moves the entry whose very folder is at `root` now, and returns where it was.
    fn follow_fingerprint(&mut self, root: &Path) -> Option<PathBuf> {
        let fingerprint = Some(Fingerprint::of(root)?);
        // A snapshot of a file system repeats the fingerprint, so the old folder must have left.
        let has_come_here = |Identity { place, .. }: &Identity| {
            place.fingerprint == fingerprint && Fingerprint::of(&place.root) != fingerprint
        };
        let mut identity = self
            .domains
            .remove(self.domains.iter().position(has_come_here)?);
        let former_root = identity.move_to(root, Evidence::Certain);
        self.domains.insert(0, identity);
        Some(former_root)
    }

    /// Moves the entry that was declared to move to `root`, if its old folder is gone by now, and
    /// returns where it was. A folder that has learned things of its own meanwhile keeps those.
    fn finish_declared_move(&mut self, root: &Path, data: &DataDir) -> Option<PathBuf> {
        let is_due = |identity: &Identity| {
            identity.moving_to.as_deref() == Some(root) && !identity.place.root.exists()
        };
        let position = self.domains.iter().position(is_due)?;
        let meanwhile = self.id_at(root);
        if meanwhile.is_some_and(|id| data.has_learned(id)) {
            return None;
        }
        let former_root = self.domains[position].move_to(root, Evidence::Certain);
        self.domains
            .retain(|identity| Some(identity.id) != meanwhile);
        Some(former_root)
    }

    /// Moves an entry of this name whose folder is gone to `root`, if that has no entry yet and
    /// holds the notes that its records are about. Returns where it was.
    fn follow_name(&mut self, name: &str, root: &Path, data: &DataDir) -> Option<PathBuf> {
        if self.position_at(root).is_some() || !root.exists() {
            return None;
        }
        let is_left_behind = |identity: &&mut Identity| {
            fold(&identity.name) == fold(name)
                && !identity.place.root.exists()
                && data.fits_records(identity.id, root)
        };
        let identity = self.domains.iter_mut().rfind(is_left_behind)?;
        Some(identity.move_to(root, Evidence::Guessed))
    }

    pub(super) fn free_id(&self, root: &Path) -> DomainId {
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
        let mut identities = self.domains.iter();
        identities.position(|identity| identity.place.root == root)
    }
}
