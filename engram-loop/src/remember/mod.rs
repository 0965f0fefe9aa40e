//! Remember: search, read, context, and the upkeep of index and vectors.

mod hits;
mod lineage;
mod read;
mod recall;
mod search;
mod sync;

pub(crate) use hits::Addresses;
pub use hits::{Found, Hit};
pub use lineage::{Lineage, Relative};
pub use read::{Context, Excerpt, LinkView, Near, Reading};
pub(crate) use search::{Effort, Ranking};
pub use search::{Search, SearchMode};
pub use sync::{DomainStatus, MemoryStatus};
