//! The size of one transfer.

/// Elements move between a file and a device in chunks of this many bytes, so that the host never
/// holds a second copy of an array.
pub const CHUNK_BYTES: usize = 4 << 20;
