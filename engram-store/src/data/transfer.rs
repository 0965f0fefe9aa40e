//! Lets domains keep their identities on the way into a database and out of it.

use std::path::{Path, PathBuf};

use super::{DataDir, DomainId};
use crate::StoreError;

impl DataDir {
    /// Returns the id that the domain at `root` has on record, or else a free one.
    pub fn id_for(&self, root: &Path) -> Result<DomainId, StoreError> {
        let registry = self.registry()?;
        Ok(registry
            .id_at(root)
            .unwrap_or_else(|| registry.free_id(root)))
    }

    /// Records that the domain `id`, which was at `root`, is in this database from now on.
    pub fn record_arrival(&self, id: DomainId, name: &str, root: &Path) -> Result<(), StoreError> {
        let mut registry = self.registry()?;
        registry.adopt(id, name, root);
        registry.transfer(id, Path::new(&id.path_in_database()));
        self.save(&self.registry_path(), &registry)
    }

    /// Gives the data folder `target` the identities that are on record here, with each domain of
    /// `moves` at its new path from the folder that holds `target`.
    pub fn copy_identities(
        &self,
        target: &DataDir,
        moves: &[(DomainId, PathBuf)],
    ) -> Result<(), StoreError> {
        let mut registry = self.registry()?;
        for (id, path) in moves {
            registry.transfer(*id, path);
        }
        target.save(&target.registry_path(), &registry)
    }
}
