//! The file name and the title of a new engram.

use engram_graph::{NewEngram, PlanError};

use crate::Files;

/// Returns the file that an engram with `title` gets among `files`.
fn create(files: &[(&str, &str)], title: &str) -> Result<String, PlanError> {
    let new = NewEngram::new(title, "x");
    let changed = Files::new(files).plan(|plan| plan.create("a", &new))?;
    Ok(changed.into_keys().next().unwrap())
}

#[test]
fn file_names_keep_every_script() {
    assert_eq!(create(&[], "窯の温度").unwrap(), "a/窯の温度.md");
    assert_eq!(create(&[], "Обжиг").unwrap(), "a/обжиг.md");
    assert_eq!(create(&[], "मिट्टी").unwrap(), "a/मिट्टी.md");
}

#[test]
fn a_title_never_chooses_a_folder() {
    assert_eq!(create(&[], "In/out tray").unwrap(), "a/in-out-tray.md");
    assert_eq!(create(&[], "../up").unwrap(), "a/up.md");
}

#[test]
fn a_title_never_takes_the_name_of_a_listing() {
    assert_eq!(create(&[], "Index").unwrap(), "a/index-note.md");
}

#[test]
fn titles_without_letters_get_different_files() {
    assert_ne!(create(&[], "🏺").unwrap(), create(&[], "🔥").unwrap());
}

#[test]
fn a_long_title_gets_a_file_name_that_fits() {
    let file = create(&[], &"窯".repeat(200)).unwrap();
    assert!(file.len() <= 255, "{} bytes", file.len());
}

#[test]
fn a_blank_title_is_refused() {
    let result = create(&[], " ");
    assert!(matches!(result, Err(PlanError::BadTitle(_))), "{result:?}");
}

#[test]
fn a_title_is_never_taken_twice() {
    let files = [("a/Glaze Log.md", "# Glaze Log"), ("a/Gre\u{300}s.md", "")];
    for title in ["Glaze Log", "glaze log", "Gr\u{e8}s"] {
        let result = create(&files, title);
        assert!(
            matches!(result, Err(PlanError::Exists { .. })),
            "{title}: {result:?}"
        );
    }
}

#[test]
fn another_title_with_the_same_slug_gets_a_numbered_file() {
    let files = [("a/c-tips.md", "# C tips")];
    assert_eq!(create(&files, "C++ tips").unwrap(), "a/c-tips-2.md");
}
