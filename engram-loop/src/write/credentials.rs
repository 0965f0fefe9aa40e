//! Obvious credentials: private keys, and tokens with a well-known prefix.

pub(super) struct Credential<'a> {
    pub(super) at: usize,
    pub(super) text: &'a str,
    pub(super) kind: &'static str,
}

/// The prefixes, the least length of what follows, and the kind.
const TOKENS: [(&[&str], usize, &str); 9] = [
    (
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        30,
        "a GitHub token",
    ),
    (&["glpat-"], 20, "a GitLab token"),
    (&["AKIA", "ASIA"], 16, "an AWS access key"),
    (
        &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"],
        20,
        "a Slack token",
    ),
    (&["sk-"], 32, "an API key"),
    (&["sk_live_", "rk_live_"], 20, "a Stripe key"),
    (&["AIza"], 35, "a Google API key"),
    (&["npm_", "hf_"], 34, "an access token"),
    (&["pypi-AgE"], 40, "a PyPI token"),
];

pub(super) fn find(text: &str) -> impl Iterator<Item = Credential<'_>> {
    let keys = text.match_indices("-----BEGIN ").filter_map(|(at, _)| {
        let block = &text[at..text.floor_char_boundary(at + 120)];
        let end = block.lines().next()?.find("PRIVATE KEY")?;
        Some(Credential {
            at,
            text: &block[..end],
            kind: "a private key",
        })
    });
    let mut next = 0;
    let words = text
        .split_inclusive(|c: char| !is_token_char(c))
        .map(move |piece| {
            next += piece.len();
            (
                next - piece.len(),
                piece.trim_end_matches(|c| !is_token_char(c)),
            )
        });
    keys.chain(
        words
            .filter(|(_, word)| word.len() >= 20)
            .filter_map(|(at, word)| {
                let (_, _, kind) = TOKENS.iter().find(|(prefixes, least, _)| {
                    // A long name in kebab or snake case has no long unbroken stretch.
                    let looks_random = |rest: &str| {
                        rest.len() >= *least && rest.split(['-', '_']).any(|part| part.len() >= 16)
                    };
                    prefixes
                        .iter()
                        .filter_map(|prefix| word.strip_prefix(prefix))
                        .any(looks_random)
                })?;
                Some(Credential {
                    at,
                    text: word,
                    kind,
                })
            }),
    )
}

fn is_token_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}
