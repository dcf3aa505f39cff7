//! What a server accepts from its clients.

use std::time::Duration;

/// What a server accepts. A client that passes a limit is closed with a
/// [reason](crate::CloseReason) that names it, and the others play on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// How many clients may be joined at once, 256 by default.
    pub clients: usize,
    /// The size of one message from a client, 4,096 by default and at least 256.
    pub message_bytes: usize,
    /// How deep an input, a call or a reply may nest, 32 by default. Each struct, tuple, enum,
    /// `Some` and collection is a level.
    pub nesting: u32,
    /// How many messages a client may send in a second, 500 by default. Its input and
    /// acknowledgements take up to 250 of them.
    pub messages_per_second: u32,
    /// How many calls may await their replies in each direction, 64 by default. Further calls wait
    /// at the caller.
    pub open_calls: usize,
    /// How long a client may be silent, or take to join, 10 s by default.
    pub silence: Duration,
}

impl Limits {
    /// A client's own messages are never larger than this.
    pub(crate) const MIN_MESSAGE_BYTES: usize = 256;
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            clients: 256,
            message_bytes: 4096,
            nesting: 32,
            messages_per_second: 500,
            open_calls: 64,
            silence: Duration::from_secs(10),
        }
    }
}
