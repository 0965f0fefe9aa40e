//! Works out where the domains in which rights were given are today.
//!
//! A right follows its domain only if the store is certain of the move. A guess, such as a folder
//! that merely has the old name, could open a private domain to the wrong people.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use engram_store::{
    StoreError,
    plumbing::{DataDir, DomainId},
};

/// The identity of the domain at each folder.
pub(super) type DomainIds = BTreeMap<PathBuf, DomainId>;

/// Returns the identity of the domain that is at each of `folders`.
///
/// A folder that is not on record is put there. Otherwise its rights could later be taken for those
/// of a domain that had the folder before and has moved away.
pub(super) fn identify(data: &DataDir, folders: &[&Path]) -> Result<DomainIds, StoreError> {
    for (&folder, id) in folders.iter().zip(data.ids_at(folders)?) {
        if id.is_none() {
            // The path stands in for the name until the domain is next opened. No other domain has
            // such a name, so the store guesses no move from it.
            data.enroll(&[(&folder.to_string_lossy(), folder)])?;
        }
    }
    let mut ids = DomainIds::new();
    for (&folder, id) in folders.iter().zip(data.ids_at(folders)?) {
        if let Some(id) = id {
            ids.insert(folder.to_owned(), id);
        }
    }
    Ok(ids)
}

/// Returns, for each of `folders`, the folder that its domain has today. It leaves out a domain
/// that is only guessed to have moved, or whose folder another domain has taken.
///
/// `recorded` says which domain each folder held. A file may lack it, and a folder then stands for
/// the first domain that was ever there.
pub(super) fn present_folders(
    data: &DataDir,
    folders: &[&Path],
    recorded: &DomainIds,
) -> Result<BTreeMap<PathBuf, PathBuf>, StoreError> {
    let mut domains = Vec::new();
    for &folder in folders {
        let id = recorded.get(folder).copied();
        domains.push((id.unwrap_or_else(|| DomainId::of_folder(folder)), folder));
    }
    let certain_roots = data.certain_roots(&domains)?;
    let mut places = Vec::new();
    for (&folder, certain_root) in folders.iter().zip(&certain_roots) {
        places.push(certain_root.as_deref().unwrap_or(folder));
    }
    let occupants = data.ids_at(&places)?;

    let mut present = BTreeMap::new();
    for (index, &(id, folder)) in domains.iter().enumerate() {
        let is_same_domain = match occupants[index] {
            Some(occupant) => occupant == id,
            // Nothing is on record there. That is as it should be only if nothing ever was.
            None => !recorded.contains_key(folder),
        };
        if is_same_domain {
            present.insert(folder.to_owned(), places[index].to_owned());
        }
    }
    Ok(present)
}
