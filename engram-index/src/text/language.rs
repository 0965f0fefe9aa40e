//! The languages that have a stemmer.

/// The language whose stemmer a domain uses. English by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Language(&'static str);

/// The ISO 639-1 code and the English name of each language.
const LANGUAGES: [(&str, &str); 19] = [
    ("en", "english"),
    ("ar", "arabic"),
    ("da", "danish"),
    ("nl", "dutch"),
    ("fi", "finnish"),
    ("fr", "french"),
    ("de", "german"),
    ("el", "greek"),
    ("hu", "hungarian"),
    ("it", "italian"),
    ("no", "norwegian"),
    ("pt", "portuguese"),
    ("ro", "romanian"),
    ("ru", "russian"),
    ("es", "spanish"),
    ("sv", "swedish"),
    ("ta", "tamil"),
    ("tr", "turkish"),
    ("none", "none"),
];

impl Language {
    /// Reads an English name or an ISO 639-1 code such as `de` or `pt-BR`. `none` stems nothing.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        let without_region = text.split(['-', '_']).next().unwrap_or_default();
        LANGUAGES
            .iter()
            .find(|(code, name)| without_region == *code || without_region == *name)
            .map(|(_, name)| Self(name))
    }

    /// Returns the English name of the language, in lower case.
    pub fn name(self) -> &'static str {
        self.0
    }
}

impl Default for Language {
    fn default() -> Self {
        Self("english")
    }
}
