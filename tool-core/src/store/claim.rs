//! What the store holds in place of a handle's value while a call commits a change to it.

use std::time::{Duration, SystemTime};

/// No handle's value begins like this, since those are JSON. The digit is the format's version.
const MARK: &[u8] = b"\0claim 1\0";

/// Says that `before` becomes `after` if a commit that is under way succeeds.
pub(crate) struct Claim<'a> {
    /// The registry that made it, among all replicas and restarts.
    pub(super) maker: u128,
    /// Its number among its maker's claims.
    pub(super) number: u64,
    pub(super) made_at: SystemTime,
    /// Empty for a new handle. It is a claim itself if the commit before never ended either.
    pub(crate) before: &'a [u8],
    pub(crate) after: &'a [u8],
}

impl<'a> Claim<'a> {
    /// `None` for a plain value.
    pub(crate) fn read(stored: &'a [u8]) -> Option<Self> {
        let (maker, rest) = stored.strip_prefix(MARK)?.split_first_chunk()?;
        let (number, rest) = rest.split_first_chunk()?;
        let (millis, rest) = rest.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let (before, after) =
            rest.split_at_checked(u64::from_be_bytes(*length).try_into().ok()?)?;
        Some(Self {
            maker: u128::from_be_bytes(*maker),
            number: u64::from_be_bytes(*number),
            made_at: SystemTime::UNIX_EPOCH
                .checked_add(Duration::from_millis(u64::from_be_bytes(*millis)))?,
            before,
            after,
        })
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let since_epoch = self.made_at.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        [
            MARK,
            &self.maker.to_be_bytes(),
            &self.number.to_be_bytes(),
            &(since_epoch.as_millis() as u64).to_be_bytes(),
            &(self.before.len() as u64).to_be_bytes(),
            self.before,
            self.after,
        ]
        .concat()
    }
}
