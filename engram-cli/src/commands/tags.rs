//! The `tags` commands.

use clap::Subcommand;
use serde_json::json;

use super::writing::WriteOptions;
use crate::{
    failure::Outcome,
    global::Global,
    output::Style::{Dim, Plain},
};

#[derive(Subcommand)]
pub(crate) enum Tags {
    /// List the tags, the most used first
    List,
    /// Respell a tag everywhere, and record the alias in the manifest
    Merge {
        /// The tag to replace
        old: String,
        /// The tag that takes its place
        new: String,
        #[command(flatten)]
        options: WriteOptions,
    },
}

impl Tags {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        match self {
            Self::List => list(global),
            Self::Merge { old, new, options } => {
                options.apply(global, |writer| writer.merge_tags(&old, &new))
            }
        }
    }
}

fn list(global: &Global) -> Outcome {
    let tags = global.open()?.tags(&global.domains)?;
    global.show(&json!({ "tags": tags }), |text| {
        for usage in &tags {
            text.put(Dim, format!("{:>5}  ", usage.count));
            text.line(Plain, &usage.tag);
        }
    })
}
