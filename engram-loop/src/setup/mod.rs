//! The user's folders and settings, and the list of domains.

mod config;
mod github;
mod home;
mod joining;
mod keys;
mod naming;
mod project;
mod registry;
mod repair;
mod settings;
mod transfer;

pub use config::Config;
pub use home::Home;
pub(crate) use joining::domains_in_checkout;
pub use keys::Setting;
pub(crate) use naming::{name_of, refuse_clash, usable_name};
pub(crate) use project::{CheckedOut, copy_in, home_of};
pub use registry::Registration;
pub(crate) use settings::{AgentSettings, DomainSettings, Settings};
#[cfg(feature = "postgres")]
mod moving;
pub use github::GitHubSettings;
pub use home::path_variable;
#[cfg(feature = "postgres")]
pub use moving::{Moved, MovedDomain};
