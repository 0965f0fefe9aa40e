//! Tells when like notes lie in two parts of a domain, of which one may be a copy of the other.

use engram_model::{Dialect, Summary};

use crate::cause::Cause;

/// Returns the two folders at which the paths of the notes part, if each lies in one. `shared` names
/// what they have in common.
pub(super) fn copied_folder(original: &Summary, copy: &Summary, shared: &str) -> Option<Cause> {
    let evidence = if copy.traits.dialect == Dialect::Dendron {
        let (top, _) = copy.stem().split_once('.')?;
        format!("notes under {top} have the {shared} of others")
    } else {
        let mut pairs = original.folder().split('/').zip(copy.folder().split('/'));
        let (first, second) = pairs.find(|(first, second)| first != second)?;
        format!("the folders {first}/ and {second}/ have notes with the same {shared}")
    };
    let action = "If some are old copies, retire them or name them in .engramignore";
    Some(Cause::new(&evidence, &evidence).with_action(action))
}
