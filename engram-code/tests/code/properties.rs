//! What holds for any note and any code.

use engram_code::plumbing::new_name;
use proptest::{prelude::*, test_runner::RngSeed};

use crate::drifts;

const PIECES: &[&str] = &[
    "fire", "Kiln", "é", "max_cone", "def ", "func (", "impl ", "a.py", "--hot", "3.6", "12", "`",
    "(", ")", "{", "}", "\"", "'", "\"\"\"", "/*", "*/", "//", "#", ".", ",", ":", "=", " ", "\t",
    "\n", "\r\n", "\n    ", "[[", "]]", "- ", "*", "/", "\\",
];

fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_new_file_of_prose_is_never_drift(note in text(), code in text(), prose in text()) {
        let found = drifts(&note, &[("a.py", &code)], &[("a.py", &code), ("NEWS.rst", &prose)]);
        prop_assert_eq!(found, Vec::<String>::new());
    }

    #[test]
    fn a_drift_is_one_line_of_text(note in text(), old in text(), new in text()) {
        for path in ["a.py", "a.c"] {
            for drift in drifts(&note, &[(path, &old)], &[(path, &new)]) {
                prop_assert!(!drift.contains('\n'), "{}", drift);
            }
            let renamed = new_name("fire", path, old.as_bytes(), new.as_bytes());
            prop_assert!(renamed.is_none_or(|name| new.contains(&name)));
        }
    }
}
