//! How a model's states become one vector, and what it must read before a text.

use std::{fs, io::ErrorKind, path::Path};

use serde_json::Value;

use crate::Role;

/// The files in which sentence-transformers describes a model.
const MODULES: &str = "modules.json";
const POOLING: &str = "1_Pooling/config.json";
const PROMPTS: &str = "config_sentence_transformers.json";
/// The last parts of the names of the modules that engram runs.
const KNOWN_MODULES: [&str; 3] = ["Transformer", "Pooling", "Normalize"];

/// How the states of all tokens become one vector.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Pooling {
    #[default]
    Mean,
    FirstToken,
}

/// What a model was trained to see before a question and before a passage.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Prefixes {
    pub(super) query: String,
    pub(super) passage: String,
}

#[derive(Clone, Default)]
pub(super) struct Recipe {
    pub(super) pooling: Pooling,
    pub(super) prefixes: Prefixes,
}

impl Recipe {
    /// Reads the files that sentence-transformers has saved in `dir`. Without them, the mean is
    /// pooled and there are no prefixes.
    pub(super) fn read(dir: &Path) -> Result<Self, String> {
        let modules = read_json(dir, MODULES)?;
        for module in modules.as_array().into_iter().flatten() {
            let name = module["type"].as_str().unwrap_or_default();
            if !KNOWN_MODULES.iter().any(|known| name.ends_with(known)) {
                return Err(format!(
                    "{MODULES} has the module {name}, which is not supported"
                ));
            }
        }
        let pooling_config = read_json(dir, POOLING)?;
        let recipe = Self {
            pooling: pooling_of(&pooling_config)?,
            prefixes: prefixes_of(&read_json(dir, PROMPTS)?),
        };
        let averages_prefix =
            recipe.pooling == Pooling::Mean && recipe.prefixes != Prefixes::default();
        if averages_prefix && pooling_config["include_prompt"] == false {
            return Err(format!(
                "{POOLING} leaves the prompt out, which is not supported"
            ));
        }
        Ok(recipe)
    }
}

impl Prefixes {
    pub(super) fn put_before(&self, text: &str, role: Role) -> String {
        match role {
            Role::Query => format!("{}{text}", self.query),
            Role::Passage => format!("{}{text}", self.passage),
        }
    }

    /// Returns the id of the model `name` with these prefixes, given the `usual` ones that its name
    /// implies.
    pub(super) fn id_for(&self, name: &str, usual: &Self) -> String {
        if self == usual {
            return name.to_owned();
        }
        format!(
            "{name} with the prefixes {:?} and {:?}",
            self.query, self.passage
        )
    }
}

/// Reads `pooling_mode`, which is a name or a list, or else the older flags such as
/// `pooling_mode_cls_token`.
fn pooling_of(config: &Value) -> Result<Pooling, String> {
    let modes: Vec<&str> = match &config["pooling_mode"] {
        Value::String(mode) => vec![mode],
        Value::Array(modes) => modes.iter().filter_map(Value::as_str).collect(),
        _ => {
            let entries = config.as_object().into_iter().flatten();
            let flags = entries.filter(|(_, value)| **value == true);
            flags
                .filter_map(|(key, _)| key.strip_prefix("pooling_mode_"))
                .collect()
        }
    };
    match modes[..] {
        [] | ["mean" | "mean_tokens"] => Ok(Pooling::Mean),
        ["cls" | "cls_token"] => Ok(Pooling::FirstToken),
        _ => Err(format!(
            "{POOLING} asks for {}, and only cls and mean are supported",
            modes.join(" and ")
        )),
    }
}

fn prefixes_of(config: &Value) -> Prefixes {
    let first_of = |names: &[&str]| {
        let names = names
            .iter()
            .copied()
            .chain(config["default_prompt_name"].as_str());
        let mut prompts = names.filter_map(|name| config["prompts"][name].as_str());
        let prompt = prompts.find(|prompt| !prompt.is_empty());
        prompt.unwrap_or_default().to_owned()
    };
    Prefixes {
        query: first_of(&["query"]),
        passage: first_of(&["document", "passage", "corpus"]),
    }
}

/// Returns the contents of the file `name`, which are null if there is no such file.
fn read_json(dir: &Path, name: &str) -> Result<Value, String> {
    match fs::read(dir.join(name)) {
        Ok(bytes) => serde_json::from_str(&engram_model::text::decode(&bytes))
            .map_err(|error| format!("{name}: {error}")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Value::Null),
        Err(error) => Err(format!("{name}: {error}")),
    }
}
