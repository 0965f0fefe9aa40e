//! The tool `write_reflection`, which writes or settles a section of a page for people.

use engram_loop::{Error, Memory, Rearrangement, SectionDraft, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::{invalid, parse, writer};
use crate::mcp::tool::{Effect, Feature, Tool};

#[derive(Deserialize, JsonSchema)]
pub(super) struct WriteReflection {
    page: String,
    domain: Option<String>,
    /// Id or heading
    #[serde(default)]
    section: String,
    /// Markdown under the heading
    #[serde(default)]
    content: String,
    /// Engrams that it rests on
    #[serde(default)]
    sources: Vec<String>,
    /// applied, wording or current
    settle: Option<String>,
    #[serde(default)]
    remove: bool,
    /// New heading or title
    title: Option<String>,
    /// Page to move it to, or the page's new path
    to: Option<String>,
    /// Section or page to put it in front of
    before: Option<String>,
    reason: Option<String>,
    /// Only the diff
    #[serde(default)]
    dry_run: bool,
}

impl Tool for WriteReflection {
    const NAME: &str = "write_reflection";
    const DESCRIPTION: &str = "Write one section of a page from engrams, or with settle resolve \
        its item and keep its text. Or remove, rename or move it; with no section, the page.";
    const EFFECT: Effect = Effect::Changes(Verb::Reflect);
    const FEATURE: Option<Feature> = Some(Feature::Reflection);

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let mut writer = writer(memory, self.dry_run);
        writer.reason = self.reason;
        let domain = self.domain.as_deref();

        let mut rearrangement = Rearrangement::default();
        rearrangement.page.clone_from(&self.page);
        rearrangement.section = Some(self.section.clone()).filter(|name| !name.is_empty());
        rearrangement.remove = self.remove;
        rearrangement.title = self.title;
        rearrangement.to = self.to;
        rearrangement.before = self.before;
        if !rearrangement.is_empty() {
            if !self.content.is_empty() || self.settle.is_some() {
                return Err(invalid(
                    "write or settle the section in one call, and rearrange it in another",
                ));
            }
            return Ok(json!(writer.rearrange_reflection(domain, &rearrangement)?));
        }

        let written = match parse("settle", self.settle.as_deref())? {
            Some(how) => {
                writer.settle_reflection(domain, &self.page, &self.section, how, &self.sources)?
            }
            None => {
                let mut draft = SectionDraft::default();
                draft.page = self.page;
                draft.section = self.section;
                draft.content = self.content;
                draft.sources = self.sources;
                writer.write_reflection(domain, &draft)?
            }
        };
        Ok(json!(written))
    }
}
