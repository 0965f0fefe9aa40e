//! Finds obvious credentials: private keys, and tokens with a well-known prefix.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// What stands in the place of a credential that was taken out.
const REMOVED: &str = "[removed]";
/// The name of a secret, with what may stand between that and `=`, `:` or `is`.
const SECRET_LABEL: &str = concat!(
    r"((?i:pass(word|wd|phrase)|pwd|secret|token|credentials?",
    r"|(api|access|secret|private|auth|signing)[_ -]?key)|_KEY|_PASS)",
    r#"["'*]* *"#,
);
/// What follows `password:` in a declaration.
const TYPE_NAMES: [&str; 4] = ["string", "varchar", "required", "optional"];
/// How far after `-----BEGIN ` the words `PRIVATE KEY` are looked for.
const KEY_HEADER_BYTES: usize = 120;
/// No token that is known here is shorter, so shorter words need no closer look.
const MIN_TOKEN_BYTES: usize = 20;
/// A token has a stretch of this length with no `-` or `_`. A long name in kebab or snake case has
/// none.
const MIN_RANDOM_STRETCH: usize = 16;

/// Something in a text that looks like a credential.
pub(crate) struct Credential<'a> {
    /// The byte at which it starts.
    pub(crate) offset: usize,
    pub(crate) text: &'a str,
    /// What it looks like, such as "a GitHub token".
    pub(crate) kind: &'static str,
}

struct TokenFormat {
    prefixes: &'static [&'static str],
    /// The least length of what follows the prefix.
    min_length: usize,
    kind: &'static str,
}

const fn format(
    prefixes: &'static [&'static str],
    min_length: usize,
    kind: &'static str,
) -> TokenFormat {
    TokenFormat {
        prefixes,
        min_length,
        kind,
    }
}

const TOKEN_FORMATS: [TokenFormat; 9] = [
    format(
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        30,
        "a GitHub token",
    ),
    format(&["glpat-"], 20, "a GitLab token"),
    format(&["AKIA", "ASIA"], 16, "an AWS access key"),
    format(
        &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"],
        20,
        "a Slack token",
    ),
    format(&["sk-"], 32, "an API key"),
    format(&["sk_live_", "rk_live_"], 20, "a Stripe key"),
    format(&["AIza"], 35, "a Google API key"),
    format(&["npm_", "hf_"], 34, "an access token"),
    format(&["pypi-AgE"], 40, "a PyPI token"),
];

/// Each pattern keeps its groups `lead` and `tail`. The rest goes, unless it is a `value` that is a
/// placeholder.
static SECRET_PATTERNS: LazyLock<[Regex; 10]> = LazyLock::new(|| {
    let patterns = [
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(-----END [A-Z ]*-----|$)",
        r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        r"(?<lead>://[^\s/:@]*:)[^\s/]+(?<tail>@)",
        r"(?i)(?<lead>\b(bearer|basic) +)(?<value>[\w.~+/=-]{12,})",
        r"(?<lead>\b(curl|wget)\b.* (-u|--user) *[^\s:]+:)\S+",
        r"(?<lead>\b(mysql|mariadb)\w*\b.* -p)\S+",
        r"(?i)(?<lead>\bcookie: *[\w-]+=)\S.*",
        r"(?i)(?<lead><\w*(password|secret|token)>)[^<]+",
        r#"(?<lead>LABEL[=:] *["'`])(?<value>[^\n"'`]+)"#,
        r#"(?<lead>LABEL([=:]|is )[* ]*["'`]?)(?<value>[^\s"'`,;]{6,})"#,
    ];
    patterns.map(|pattern| {
        Regex::new(&pattern.replace("LABEL", SECRET_LABEL))
            .expect("the tests compile these patterns")
    })
});

/// Returns the private keys in `text`, and then its tokens.
pub(crate) fn find(text: &str) -> impl Iterator<Item = Credential<'_>> {
    private_keys(text).chain(tokens(text))
}

/// Returns `text` without what [`find`] finds, and without what only its context marks as secret.
/// Taking out too much costs little here, whereas a refusal to write has to be sure.
pub(crate) fn redacted(text: &str) -> String {
    let mut text = text.to_owned();
    for pattern in &*SECRET_PATTERNS {
        let replace = |found: &Captures<'_>| {
            let group = |name| found.name(name).map_or("", |group| group.as_str());
            let lead = group("lead");
            match found.name("value") {
                Some(value) if is_placeholder(lead, value.as_str()) => found[0].to_owned(),
                _ => format!("{lead}{REMOVED}{}", group("tail")),
            }
        };
        text = pattern.replace_all(&text, replace).into_owned();
    }
    let mut rest = String::new();
    let mut copied_to = 0;
    for token in tokens(&text) {
        rest += &text[copied_to..token.offset];
        rest += REMOVED;
        copied_to = token.offset + token.text.len();
    }
    rest + &text[copied_to..]
}

/// Whether the `value` after a key such as `token: ` is a word or a reference, and no secret.
fn is_placeholder(lead: &str, value: &str) -> bool {
    let is_reference = value.starts_with(['$', '<', '{', '%', '['])
        || value.contains("env.")
        || TYPE_NAMES.contains(&&*value.to_lowercase());
    let is_quoted = lead.ends_with(['"', '\'', '`']);
    let is_assigned = lead.contains('=') && !value.contains(['(', '[']);
    let is_password = lead.contains(':') && lead.to_lowercase().starts_with("pass");
    let has_digit = value.contains(|character: char| character.is_ascii_digit());
    is_reference || !(is_quoted || is_assigned || is_password || has_digit)
}

fn private_keys(text: &str) -> impl Iterator<Item = Credential<'_>> {
    text.match_indices("-----BEGIN ").filter_map(|(offset, _)| {
        let header = &text[offset..text.floor_char_boundary(offset + KEY_HEADER_BYTES)];
        let end = header.lines().next()?.find("PRIVATE KEY")?;
        Some(Credential {
            offset,
            text: &header[..end],
            kind: "a private key",
        })
    })
}

fn tokens(text: &str) -> impl Iterator<Item = Credential<'_>> {
    let mut next_offset = 0;
    text.split_inclusive(ends_token).filter_map(move |piece| {
        let offset = next_offset;
        next_offset += piece.len();
        let word = piece.trim_end_matches(ends_token);
        if word.len() < MIN_TOKEN_BYTES {
            return None;
        }
        let format = TOKEN_FORMATS.iter().find(|format| format.matches(word))?;
        Some(Credential {
            offset,
            text: word,
            kind: format.kind,
        })
    })
}

impl TokenFormat {
    fn matches(&self, word: &str) -> bool {
        let looks_random = |rest: &str| {
            let mut stretches = rest.split(['-', '_']);
            rest.len() >= self.min_length
                && stretches.any(|stretch| stretch.len() >= MIN_RANDOM_STRETCH)
        };
        let prefixes = self.prefixes.iter();
        prefixes
            .filter_map(|prefix| word.strip_prefix(prefix))
            .any(looks_random)
    }
}

fn ends_token(character: char) -> bool {
    !(character.is_ascii_alphanumeric() || character == '-' || character == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_found_with_its_place() {
        let text = format!("Use ghp_{}.", "a1B2".repeat(9));

        let found: Vec<_> = find(&text)
            .map(|found| (found.offset, found.kind))
            .collect();

        assert_eq!(found, [(4, "a GitHub token")]);
    }

    #[test]
    fn secrets_of_any_kind_are_taken_out() {
        let secrets = [
            (
                "Use ghp_a1B2a1B2a1B2a1B2a1B2a1B2a1B2a1B2a1B2.",
                "Use [removed].",
            ),
            ("DB_PASSWORD=swordfish go", "DB_PASSWORD=[removed] go"),
            ("DB_PASS = swordfish", "DB_PASS = [removed]"),
            ("SECRET_KEY = 'a#b(c) d'", "SECRET_KEY = '[removed]'"),
            ("**Password:** `hunter`", "**Password:** `[removed]`"),
            ("<password>hot</password>", "<password>[removed]</password>"),
            ("curl -s -u kiln:hot x", "curl -s -u kiln:[removed] x"),
            ("mysql -u root -phot x", "mysql -u root -p[removed] x"),
            ("Cookie: id=1; b=2", "Cookie: id=[removed]"),
            ("password: correct-horse", "password: [removed]"),
            ("my password is hunter22", "my password is [removed]"),
            (
                r#"{"api_key": "opensesame"}"#,
                r#"{"api_key": "[removed]"}"#,
            ),
            (
                "postgres://kiln:hot@db/pots",
                "postgres://kiln:[removed]@db/pots",
            ),
            ("Bearer 0123456789abcdef", "Bearer [removed]"),
            (
                "a\n-----BEGIN EC PRIVATE KEY-----\nAAAA\n-----END EC PRIVATE KEY-----\nb",
                "a\n[removed]\nb",
            ),
        ];
        for (text, expected) in secrets {
            assert_eq!(redacted(text), expected);
        }
    }

    #[test]
    fn talk_of_secrets_stays() {
        let text =
            "Set API_KEY=$KILN_KEY; the token expires, password: string, basic authentication";
        assert_eq!(redacted(text), text);
        let text = r#"primary key user_id2, cache key "tenant", token sha256sum"#;
        assert_eq!(redacted(text), text);
    }

    #[test]
    fn a_long_name_in_kebab_case_is_no_token() {
        assert_eq!(
            find("sk-learn-pipeline-for-the-nightly-glaze-model").count(),
            0
        );
    }
}
