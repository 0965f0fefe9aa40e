//! What a file is for, and how it writes comments, as far as its path tells.

use engram_model::text::split_path;

use crate::terms::subwords;

const PROSE_EXTENSIONS: &str = "adoc asciidoc canvas log markdown md mdx org pod rdoc rst tex txt";
/// Files that people don't write, or that are no text.
const OPAQUE_EXTENSIONS: &str = "\
    bin bmp class csv dll eot excalidraw exe gif gz heic ico jar jpeg jpg lock lockb map mov mp3 \
    mp4 otf pdf png po pot pyc snap so sum svg tar tgz tsv ttf wasm wav webm webp woff woff2 zip";
const OPAQUE_ENDINGS: [&str; 4] = [".min.js", ".min.css", "-lock.json", "-lock.yaml"];
/// Prose that often has no extension.
const PROSE_NAMES: &str = "\
    authors changelog changes contributing copying history license news notice pkg-info readme";
/// Files that look like prose by their extension, and are not.
const CODE_NAMES: [&str; 2] = ["cmakelists.txt", "requirements.txt"];
/// Folders that hold other people's code, a build's output, or the settings of a tool for notes.
const FOREIGN_FOLDERS: &str = "\
    .engram .foam .obsidian .trash .yarn dist logseq node_modules third_party vendor";
/// The words that mark a folder as being about the product's code, and not a part of it.
const SUPPORT_FOLDERS: &str = "\
    __mocks__ __tests__ bench benches benchmarks doc docs e2e example examples fixtures samples \
    spec test testdata tests";
const SUPPORT_SUFFIXES: [&str; 3] = ["spec", "test", "tests"];
const DECLARATION_ENDINGS: [&str; 3] = [".d.ts", ".flow", ".pyi"];
const CONFIG_EXTENSIONS: &str = "\
    cabal cfg conf csproj gemspec gradle ini json kts mod properties toml txt xml yaml yml";
const CONFIG_NAMES: &str = "\
    .nvmrc .python-version .tool-versions dockerfile gemfile makefile mix.exs setup.py";

const HASH_COMMENTS: &str = "\
    bash bzl cfg cmake conf cr ex exs gemspec ini jl mk nim nix pl pm properties ps1 py pyi pyx r \
    rake rb sh tcl toml txt yaml yml zsh";
const HASH_OR_SLASH_COMMENTS: &str = "hcl php tf";
const DASH_COMMENTS: &str = "ada adb ads cabal elm hs lua purs sql vhd";
const SEMICOLON_COMMENTS: &str = "asm clj cljc cljs el lisp rkt scm";
const PERCENT_COMMENTS: &str = "erl hrl";
const MARKUP_COMMENTS: &str = "csproj html xml";

/// How much a file's word counts on whether something exists. The greater counts for more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// Documents, changelogs and generated files. A name that survives only there is gone.
    Other,
    /// Tests, examples and declarations of types.
    Support,
    /// The product's own code and settings.
    Product,
}

/// The marks with which a language writes comments.
#[derive(Clone, Copy)]
pub(crate) struct Comments {
    pub(crate) line: &'static [&'static str],
    pub(crate) block: Option<(&'static str, &'static str)>,
}

/// Returns whether the text of the file at `path` is searched for names.
pub fn is_code(path: &str) -> bool {
    Role::of(path) != Role::Other
}

impl Role {
    pub(crate) fn of(path: &str) -> Self {
        let (folder, written_name) = split_path(path);
        let name = written_name.to_ascii_lowercase();
        let folder = folder.to_ascii_lowercase();
        let lies_in = |names: &str| folder.split('/').any(|part| contains_word(names, part));
        let extension = extension_of(&name);
        let is_prose =
            contains_word(PROSE_EXTENSIONS, extension) || contains_word(PROSE_NAMES, &name);
        let is_opaque = contains_word(OPAQUE_EXTENSIONS, extension)
            || OPAQUE_ENDINGS.iter().any(|ending| name.ends_with(ending));
        if (is_prose && !CODE_NAMES.contains(&&*name)) || is_opaque || lies_in(FOREIGN_FOLDERS) {
            return Self::Other;
        }

        let stem = written_name.rsplit_once('.').map_or("", |(stem, _)| stem);
        let last_word = subwords(stem).last().unwrap_or_default();
        let is_test = name.starts_with("test_")
            || DECLARATION_ENDINGS
                .iter()
                .any(|ending| name.ends_with(ending))
            || SUPPORT_SUFFIXES.contains(&&*last_word.to_ascii_lowercase());
        if is_test || lies_in(SUPPORT_FOLDERS) {
            return Self::Support;
        }
        Self::Product
    }
}

/// Returns whether the file is of a kind in which a project states the versions that it needs.
pub(crate) fn is_config(path: &str) -> bool {
    let name = split_path(path).1.to_ascii_lowercase();
    contains_word(CONFIG_EXTENSIONS, extension_of(&name)) || contains_word(CONFIG_NAMES, &name)
}

impl Comments {
    /// Returns the marks for the file at `path`. A language that is not known gets those of C.
    pub(crate) fn of(path: &str) -> Self {
        let name = split_path(path).1.to_ascii_lowercase();
        let extension = extension_of(&name);
        let is = |extensions: &str| contains_word(extensions, extension);
        let (line, block): (&[&str], _) = match extension {
            "" => (&["#"], None),
            _ if is(HASH_COMMENTS) => (&["#"], None),
            _ if is(HASH_OR_SLASH_COMMENTS) => (&["#", "//"], Some(("/*", "*/"))),
            _ if is(DASH_COMMENTS) => (&["--"], None),
            _ if is(SEMICOLON_COMMENTS) => (&[";"], None),
            _ if is(PERCENT_COMMENTS) => (&["%"], None),
            _ if is(MARKUP_COMMENTS) => (&[], Some(("<!--", "-->"))),
            _ => (&["//"], Some(("/*", "*/"))),
        };
        Self { line, block }
    }
}

/// Returns what follows the last dot of a file's name. A hidden file's first dot does not count.
fn extension_of(name: &str) -> &str {
    let parts = name.trim_start_matches('.').rsplit_once('.');
    parts.map_or("", |(_, extension)| extension)
}

/// Returns whether `word` is one of the space-separated `words`.
pub(crate) fn contains_word(words: &str, word: &str) -> bool {
    !word.is_empty() && words.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_told_by_each_languages_convention() {
        let tests = [
            "tests/kiln.py",
            "src/test_kiln.py",
            "kiln_test.go",
            "src/kiln.spec.ts",
            "src/KilnTest.java",
        ];
        for path in tests {
            assert_eq!(Role::of(path), Role::Support, "{path}");
        }
        assert_eq!(Role::of("src/contest.rs"), Role::Product);
    }

    #[test]
    fn prose_and_generated_files_are_no_code() {
        for path in ["CHANGES", "docs/a.rst", "Cargo.lock", "vendor/a/a.go"] {
            assert!(!is_code(path), "{path}");
        }
        assert!(is_code("CMakeLists.txt"));
        assert!(is_code("src/history.rs"));
    }
}
