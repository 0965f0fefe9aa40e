//! The heartbeat: the evolve, reflect and learn loops, run when nobody is there.

mod agent;
mod beat;
mod control;
mod launch;
mod learn;
mod options;
mod output;
mod prompt;
mod run;
mod spending;
mod tasks;
mod team;
mod transcripts;
mod work;

pub use agent::{Ending, run_agent};
pub use beat::Beat;
pub(crate) use control::leave_remark;
pub use control::{Heartbeat, LoopStatus};
pub(crate) use options::RemoteAgent;
pub use options::RunOptions;
pub use spending::Spending;
pub use transcripts::{Drafted, SessionBatch, Transcript, Utterance};
