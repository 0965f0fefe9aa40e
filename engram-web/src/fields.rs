//! The fields of a form or of a query string.

use engram_loop::Checksum;

use crate::refusal::Refusal;

/// The field that ties a form to the sign-in whose page it was on.
pub(crate) const CSRF: &str = "csrf";
/// The field that differs between any two pages that were shown, so that a form can act once.
pub(crate) const ONCE: &str = "once";
/// The fields into which a person types words of their own.
const TYPED: [&str; 5] = ["title", "heading", "text", "sources", "reason"];

/// Names with their values, in the order sent. A name may come several times.
#[derive(Clone, Default)]
pub(crate) struct Fields(Vec<(String, String)>);

impl Fields {
    pub(crate) fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Returns every value of the field `name`.
    pub(crate) fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        let named = self.pairs().filter(move |(other, _)| *other == name);
        named.map(|(_, value)| value)
    }

    /// Returns the field's value, if it was sent.
    pub(crate) fn sent(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    /// Returns the field's value, which is empty if it was not sent.
    pub(crate) fn get(&self, name: &str) -> &str {
        self.sent(name).unwrap_or_default()
    }

    /// Returns the field's value without the spaces around it, unless nothing is left.
    pub(crate) fn filled(&self, name: &str) -> Option<String> {
        let value = self.get(name).trim();
        (!value.is_empty()).then(|| value.to_owned())
    }

    /// Returns the values of a field that separates them with commas.
    pub(crate) fn list(&self, name: &str) -> Vec<String> {
        split_at_commas(self.get(name))
    }

    /// Returns the version of what the form was made from.
    pub(crate) fn version(&self) -> Result<Checksum, Refusal> {
        Checksum::parse(self.get("version"))
            .ok_or_else(|| Refusal::invalid("the form names no version; load the page again"))
    }

    /// Returns what the person has typed, so that a page that refuses it can show it.
    pub(crate) fn typed(&self) -> Vec<&str> {
        let mut texts = Vec::from_iter(TYPED.map(|name| self.get(name)));
        texts.retain(|text| !text.trim().is_empty());
        texts
    }

    /// Whether this is a form of our pages that may be put into a page and sent again.
    pub(crate) fn can_be_resent(&self) -> bool {
        let has_password = self.pairs().any(|(name, _)| name.contains("password"));
        self.sent(CSRF).is_some() && !has_password
    }

    pub(crate) fn without(&self, unwanted: &str) -> Self {
        let mut fields = self.clone();
        fields.0.retain(|(name, _)| name != unwanted);
        fields
    }

    /// Returns these fields with `value` for `name`.
    pub(crate) fn with(&self, name: &str, value: &str) -> Self {
        let mut fields = self.without(name);
        fields.0.push((name.to_owned(), value.to_owned()));
        fields
    }

    pub(crate) fn encoded(&self) -> String {
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(self.pairs())
            .finish()
    }
}

/// Returns the values in `text`, without the spaces around each and without empty ones.
pub(crate) fn split_at_commas(text: &str) -> Vec<String> {
    text.split(',')
        .map(str::trim)
        .filter(|value| !value.is_empty())
        .map(str::to_owned)
        .collect()
}
