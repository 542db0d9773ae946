//! The store of a single process.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::future::ready;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::interface::{Store, StoreKey};
use crate::result::ToolError;
use crate::sync::{BoxFuture, lock};

/// The default [`Store`], in this process and bounded.
///
/// When it is full, the owner who holds the most loses their oldest value, so one caller cannot
/// push out the drafts of others.
pub struct MemoryStore {
    capacity: usize,
    shelves: Mutex<Shelves>,
}

#[derive(Default)]
struct Shelves {
    by_owner: HashMap<String, Shelf>,
    by_size: BTreeSet<(usize, String)>,
    by_expiry: BTreeMap<(Instant, u64), (String, String)>,
    bytes: usize,
    writes: u64,
}

#[derive(Default)]
struct Shelf {
    values: HashMap<String, Kept>,
    by_age: BTreeMap<u64, String>,
    bytes: usize,
}

struct Kept {
    value: Vec<u8>,
    expires: Instant,
    write: u64,
}

fn cost(key: StoreKey<'_>, value: &[u8]) -> usize {
    const BOOKKEEPING: usize = 256;
    value.len() + 3 * (key.owner.len() + key.name.len()) + BOOKKEEPING
}

impl Shelves {
    fn value(&mut self, key: StoreKey<'_>) -> Option<&[u8]> {
        let now = Instant::now();
        while let Some(due) = self.by_expiry.first_entry().filter(|due| due.key().0 <= now) {
            let (owner, name) = due.remove();
            self.remove(StoreKey { owner: &owner, name: &name });
        }
        Some(&self.by_owner.get(key.owner)?.values.get(key.name)?.value)
    }

    fn resize(&mut self, owner: &str, change: impl FnOnce(&mut Shelf)) {
        let mut shelf = self.by_owner.remove(owner).unwrap_or_default();
        self.by_size.remove(&(shelf.bytes, owner.to_owned()));
        self.bytes -= shelf.bytes;
        change(&mut shelf);
        if !shelf.values.is_empty() {
            self.bytes += shelf.bytes;
            self.by_size.insert((shelf.bytes, owner.to_owned()));
            self.by_owner.insert(owner.to_owned(), shelf);
        }
    }

    fn remove(&mut self, key: StoreKey<'_>) {
        let mut removed = None;
        self.resize(key.owner, |shelf| {
            if let Some(kept) = shelf.values.remove(key.name) {
                shelf.by_age.remove(&kept.write);
                shelf.bytes -= cost(key, &kept.value);
                removed = Some((kept.expires, kept.write));
            }
        });
        if let Some(due) = removed {
            self.by_expiry.remove(&due);
        }
    }

    fn insert(&mut self, key: StoreKey<'_>, value: &[u8], expires: Instant) {
        self.writes += 1;
        let write = self.writes;
        self.by_expiry.insert((expires, write), (key.owner.to_owned(), key.name.to_owned()));
        self.resize(key.owner, |shelf| {
            shelf.bytes += cost(key, value);
            shelf.by_age.insert(write, key.name.to_owned());
            shelf
                .values
                .insert(key.name.to_owned(), Kept { value: value.to_vec(), expires, write });
        });
    }

    fn evict_one(&mut self) -> Option<()> {
        let owner = self.by_size.last()?.1.clone();
        let name = self.by_owner.get(&owner)?.by_age.first_key_value()?.1.clone();
        self.remove(StoreKey { owner: &owner, name: &name });
        Some(())
    }
}

impl MemoryStore {
    /// A store that holds about this many bytes.
    pub fn with_capacity(bytes: usize) -> Self {
        Self { capacity: bytes, shelves: Mutex::default() }
    }

    fn swap_now(
        &self,
        key: StoreKey<'_>,
        expected: Option<&[u8]>,
        new: Option<&[u8]>,
        lifetime: Duration,
    ) -> Result<bool, ToolError> {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        let needed = new.map_or(0, |value| cost(key, value));
        if needed > self.capacity / 2 {
            return Err(ToolError::runtime("the value is too large to keep for a later call"));
        }
        let mut shelves = lock(&self.shelves);
        if shelves.value(key) != expected {
            return Ok(false);
        }
        shelves.remove(key);
        while shelves.bytes + needed > self.capacity && shelves.evict_one().is_some() {}
        if let Some(value) = new {
            shelves.insert(key, value, Instant::now() + lifetime.min(YEAR));
        }
        Ok(true)
    }
}

impl Default for MemoryStore {
    /// 64 MiB.
    fn default() -> Self {
        Self::with_capacity(64 << 20)
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("MemoryStore")
            .field("capacity", &self.capacity)
            .finish_non_exhaustive()
    }
}

impl Store for MemoryStore {
    fn get<'a>(&'a self, key: StoreKey<'a>) -> BoxFuture<'a, Result<Option<Vec<u8>>, ToolError>> {
        Box::pin(ready(Ok(lock(&self.shelves).value(key).map(<[u8]>::to_vec))))
    }

    fn swap<'a>(
        &'a self,
        key: StoreKey<'a>,
        expected: Option<&'a [u8]>,
        new: Option<&'a [u8]>,
        lifetime: Duration,
    ) -> BoxFuture<'a, Result<bool, ToolError>> {
        Box::pin(ready(self.swap_now(key, expected, new, lifetime)))
    }
}
