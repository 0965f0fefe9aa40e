//! What a domain is called, and when two domains can't be open together.

use std::path::Path;

use engram_model::text::fold;
use engram_store::Folder;

use crate::Error;

/// The characters that would end a domain's name in an address or a link.
const RESERVED_CHARACTERS: &str = "/:#[]|";

/// Returns the manifest's name for the domain, else the registered one, else the folder's.
pub(crate) fn name_of(folder: &Folder, registered: Option<&str>) -> String {
    let manifest = folder.manifest().unwrap_or_default();
    let folder_name = folder.root().file_name().unwrap_or("root".as_ref());
    let folder_name = folder_name.to_string_lossy();
    usable_name(manifest.name().or(registered).unwrap_or(&folder_name))
}

/// Replaces the characters that a name can't hold.
pub(crate) fn usable_name(name: &str) -> String {
    let is_unusable =
        |character: char| character.is_control() || RESERVED_CHARACTERS.contains(character);
    name.trim().replace(is_unusable, "-")
}

/// Refuses two domains, each given by name and folder, that share a name or files.
pub(crate) fn refuse_clash(
    (first_name, first_root): (&str, &Path),
    (second_name, second_root): (&str, &Path),
) -> Result<(), Error> {
    let clash = if first_root.starts_with(second_root) || second_root.starts_with(first_root) {
        "lie one inside the other; keep one of them".to_owned()
    } else if fold(first_name) == fold(second_name) {
        format!(
            "are both named `{first_name}`; give one another name, with --name or domain_name in \
             its MANIFEST.md"
        )
    } else {
        return Ok(());
    };
    Err(Error::DomainClash {
        first: first_root.to_owned(),
        second: second_root.to_owned(),
        clash,
    })
}
