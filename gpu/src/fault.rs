//! What GPU threads leave for the host: why one stopped, and the lines that they print.

/// Where a launch reports.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Report {
    /// The device address of the launch's own [`Record`].
    pub record: u64,
}

/// The first fault of a launch. All but `alarm` and `lines` start as zero.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Record {
    /// The address of a `u32` that counts the device's failed launches. While it is 0, the host need
    /// read nothing else.
    pub alarm: u64,
    /// The address of the device's [`Lines`].
    pub lines: u64,
    /// The low bit is [`FAILED`](Self::FAILED). The others count the arrivals at a grid sync, which
    /// leaves all but the top one zero. They share a word so that a sync needs one load for both.
    pub state: u32,
    /// A ticket counter for this launch alone. A reduction that can fail must not use the device's
    /// counters: a failed block takes no ticket, so the counter would not return to zero.
    pub ticket: u32,
    /// The alarm's count with this failure. It tells which of a recording's launches failed first.
    pub order: u32,
    pub block: u32,
    pub thread: u32,
    pub line: u32,
    pub column: u32,
    pub file_len: u32,
    pub message_len: u32,
    /// The end of the path.
    pub file: [u8; 204],
    /// UTF-8, in which a [`tag`] and 8 little-endian bytes stand for a number. The host formats
    /// those: `core::fmt` would cost every kernel its registers and an unbounded stack.
    pub message: [u8; 256],
}

impl Record {
    /// Set by the first thread to fail, which alone writes the fields after `ticket`.
    pub const FAILED: u32 = 1;
}

/// The room for the printed lines that the host has not yet shown.
pub const PRINT_BYTES: usize = 1 << 20;

/// The head of a device's printed lines, which [`PRINT_BYTES`] follow. They are encoded as a
/// [`Record::message`] is.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Lines {
    /// The address of a `u32` in host memory that the first line sets.
    pub flag: u64,
    /// The bytes asked for, dropped lines included. So after one line is dropped, all later ones are.
    pub wanted: u64,
    /// The bytes stored.
    pub kept: u64,
    /// The lines that did not fit.
    pub dropped: u64,
}

/// Bytes that UTF-8 never uses. A number of 8 bytes follows each.
pub mod tag {
    /// The lowest.
    pub const FIRST: u8 = SPEC;
    /// The number is the length of the text that follows. It is what comes after the `:` of a placeholder,
    /// and holds for the values up to the next.
    pub const SPEC: u8 = 0xf5;
    /// A string as a value. The number is its length, and it follows.
    pub const TEXT: u8 = 0xf6;
    /// The end of a line. The number is 1 if it is for standard error.
    pub const END: u8 = 0xf7;
    pub const UNSIGNED: u8 = 0xf8;
    pub const SIGNED: u8 = 0xf9;
    pub const F32: u8 = 0xfa;
    pub const F64: u8 = 0xfb;
    /// The number is an index into [`Meeting::ALL`](crate::barrier::Meeting::ALL).
    pub const MEETING: u8 = 0xfc;
    pub const CHAR: u8 = 0xfd;
    pub const BOOL: u8 = 0xfe;
}
