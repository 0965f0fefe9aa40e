//! What a long-lived process needs beyond a [`Memory`](crate::Memory).

mod embedding;
mod host;
mod remote_run;
mod showing;

pub use host::Host;
pub use remote_run::{RemoteRun, RemoteRunner, RemoteStep};
