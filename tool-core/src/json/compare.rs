//! Equality as JSON Schema defines it, without comparing every pair of a large input.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{Json, Number, View};

/// Up to this many values, comparing every pair beats hashing.
const FEW: usize = 12;

/// Numbers are equal by value, and objects whatever the order of their keys.
pub(crate) fn equal(left: Json<'_>, right: Json<'_>) -> bool {
    match (left.view(), right.view()) {
        (View::Null, View::Null) => true,
        (View::Bool(left), View::Bool(right)) => left == right,
        (View::Number(left), View::Number(right)) => left.compare(right).is_eq(),
        (View::String(left), View::String(right)) => left == right,
        (View::Array(left), View::Array(right)) => {
            left.len() == right.len() && left.zip(right).all(|(left, right)| equal(left, right))
        }
        (View::Object(mut entries), View::Object(others)) if entries.len() == others.len() => {
            let others: HashMap<_, _> = others.collect();
            entries.all(|(key, value)| others.get(key).is_some_and(|other| equal(value, *other)))
        }
        _ => false,
    }
}

/// The indices of the first item that equals an earlier one, and of that earlier one.
pub(crate) fn first_repeat(list: Json<'_>) -> Option<(usize, usize)> {
    // Keyed at random, so that a caller cannot choose values that collide.
    let keys = RandomState::new();
    let mut seen = HashMap::with_capacity(list.items().len());
    for (index, item) in list.items().enumerate() {
        let mut hash = hash(item, &keys);
        while let Some(&(earlier_index, earlier)) = seen.get(&hash) {
            if equal(item, earlier) {
                return Some((index, earlier_index));
            }
            hash = hash.wrapping_add(1);
        }
        seen.insert(hash, (index, item));
    }
    None
}

fn hash(value: Json<'_>, keys: &RandomState) -> u64 {
    match value.view() {
        View::Null => keys.hash_one(0_u8),
        View::Bool(value) => keys.hash_one((1_u8, value)),
        View::Number(Number::Float(float)) if float.fract() != 0.0 || float.abs() > 1e20 => {
            keys.hash_one((2_u8, float.to_bits()))
        }
        View::Number(Number::Float(whole)) => keys.hash_one((3_u8, whole as i128)),
        View::Number(Number::Integer(integer)) => keys.hash_one((3_u8, integer)),
        View::String(text) => keys.hash_one((4_u8, text)),
        View::Array(items) => {
            let mut hasher = keys.build_hasher();
            for item in items {
                hash(item, keys).hash(&mut hasher);
            }
            hasher.finish()
        }
        View::Object(entries) => entries
            .map(|(key, value)| keys.hash_one((key, hash(value, keys))))
            .fold(5, u64::wrapping_add),
    }
}

impl<'t> Json<'t> {
    /// Each occurrence of a key of this object after its first.
    pub(crate) fn repeated_keys(self) -> Vec<&'t str> {
        let keys = self.entries().map(|(key, _)| key);
        if keys.len() > FEW {
            let mut seen = HashSet::with_capacity_and_hasher(keys.len(), Default::default());
            return keys.filter(|key| !seen.insert(*key)).collect();
        }
        let mut seen = [""; FEW];
        let mut repeated = Vec::new();
        for (index, key) in keys.enumerate() {
            if seen[..index].contains(&key) {
                repeated.push(key);
            }
            seen[index] = key;
        }
        repeated
    }
}
