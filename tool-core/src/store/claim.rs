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
        let (made_at, rest) = rest.split_first_chunk::<8>()?;
        let (length, rest) = rest.split_first_chunk()?;
        let (before, after) =
            rest.split_at_checked(u64::from_be_bytes(*length).try_into().ok()?)?;
        Some(Self {
            maker: u128::from_be_bytes(*maker),
            number: u64::from_be_bytes(*number),
            made_at: time_from_bytes(made_at)?,
            before,
            after,
        })
    }

    /// Where its maker notes the time, while the commit is slow.
    pub(super) fn name_of_its_sign_of_life(&self) -> String {
        format!("commit:1:{:x}:{}", self.maker, self.number)
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        [
            MARK,
            &self.maker.to_be_bytes(),
            &self.number.to_be_bytes(),
            &time_to_bytes(self.made_at),
            &(self.before.len() as u64).to_be_bytes(),
            self.before,
            self.after,
        ]
        .concat()
    }
}

pub(super) fn time_to_bytes(time: SystemTime) -> [u8; 8] {
    let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    (since_epoch.as_millis() as u64).to_be_bytes()
}

pub(super) fn time_from_bytes(bytes: &[u8]) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH
        .checked_add(Duration::from_millis(u64::from_be_bytes(*bytes.first_chunk()?)))
}
