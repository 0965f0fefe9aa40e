//! Finds obvious credentials: private keys, and tokens with a well-known prefix.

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

/// Returns the private keys in `text`, and then its tokens.
pub(crate) fn find(text: &str) -> impl Iterator<Item = Credential<'_>> {
    private_keys(text).chain(tokens(text))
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
    fn a_long_name_in_kebab_case_is_no_token() {
        assert_eq!(
            find("sk-learn-pipeline-for-the-nightly-glaze-model").count(),
            0
        );
    }
}
