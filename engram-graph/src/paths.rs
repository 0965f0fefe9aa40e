//! Arithmetic on the `/`-separated paths within a domain.

use engram_model::text::split_path;

/// The way between two folders. A way with fewer steps up is shorter, whatever its steps down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Distance {
    steps_up: usize,
    steps_down: usize,
}

impl Distance {
    pub(crate) fn between(from: &str, to: &str) -> Self {
        let shared = shared_depth(from, to);
        Self {
            steps_up: depth(from) - shared,
            steps_down: depth(to) - shared,
        }
    }
}

/// Returns `target` as seen from `folder`, or `None` if it climbs out of the domain.
pub fn join(folder: &str, target: &str) -> Option<String> {
    let mut path = Vec::new();
    if !target.starts_with('/') {
        path.extend(components(folder));
    }
    for component in components(target) {
        match component {
            "." => {}
            ".." => {
                path.pop()?;
            }
            _ => path.push(component),
        }
    }
    Some(path.join("/"))
}

/// Returns the relative path that leads from `folder` to the file at `path`.
pub fn relative(folder: &str, path: &str) -> String {
    let (target_folder, _) = split_path(path);
    let shared = shared_depth(folder, target_folder);
    let mut steps = vec![".."; depth(folder) - shared];
    steps.extend(components(path).skip(shared));
    steps.join("/")
}

/// Returns the last component of `path`.
pub(crate) fn file_name(path: &str) -> &str {
    let (_, name) = split_path(path);
    name
}

/// Returns whether `target` starts with `./` or `../`.
pub(crate) fn is_dotted(target: &str) -> bool {
    target.starts_with("./") || target.starts_with("../")
}

/// Returns `folder` and then each folder above it, ending with the root, which is empty.
pub(crate) fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| {
        let (parent, _) = split_path(folder);
        (!folder.is_empty()).then_some(parent)
    })
}

/// Returns how many steps lead from the root down to `folder`.
pub(crate) fn depth(folder: &str) -> usize {
    components(folder).count()
}

fn components(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|component| !component.is_empty())
}

/// Returns the depth of the deepest folder that holds both folders.
fn shared_depth(left: &str, right: &str) -> usize {
    let pairs = components(left).zip(components(right));
    pairs.take_while(|(left, right)| left == right).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn join_refuses_to_climb_out_of_the_domain() {
        assert_eq!(join("a", "../b.md").as_deref(), Some("b.md"));
        assert_eq!(join("a", "../../b.md"), None);
    }

    #[test]
    fn a_relative_path_climbs_only_to_the_shared_folder() {
        assert_eq!(relative("a/b", "a/c/d.md"), "../c/d.md");
    }

    #[test]
    fn ancestors_end_with_the_root() {
        assert_eq!(ancestors("a/b").collect::<Vec<_>>(), ["a/b", "a", ""]);
    }
}
