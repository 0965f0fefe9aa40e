//! The user's folders and settings, and the list of domains.

mod config;
mod home;
mod registry;
mod settings;

pub use config::Config;
pub(crate) use config::{Agent, DomainSettings, Settings};
pub use home::Home;
pub use registry::Registration;
pub use settings::Setting;
