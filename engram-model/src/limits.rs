//! The sizes past which a note or its frontmatter is not read.

/// The largest note that is read, in bytes.
pub const MAX_NOTE_BYTES: usize = 32 << 20;
/// The largest frontmatter block that is read, in bytes.
pub const MAX_FRONTMATTER_BYTES: usize = 256 << 10;
/// The deepest nesting of frontmatter that is read.
pub const MAX_FRONTMATTER_DEPTH: usize = 64;
