//! The store in memory.

use std::time::Duration;

use tool_core::{MemoryStore, Store, StoreKey};

const HOUR: Duration = Duration::from_secs(3600);

#[tokio::test]
async fn a_swap_needs_the_value_that_it_expects() {
    let store = MemoryStore::default();
    let key = StoreKey { owner: "ada", name: "draft" };
    assert!(store.swap(key, None, Some(b"1"), HOUR).await.unwrap());
    assert!(!store.swap(key, None, Some(b"2"), HOUR).await.unwrap());
    assert_eq!(store.get(key).await.unwrap(), Some(b"1".to_vec()));
    assert_eq!(store.get(StoreKey { owner: "bob", ..key }).await.unwrap(), None);
    assert!(store.swap(key, Some(b"1"), Some(b"2"), Duration::ZERO).await.unwrap());
    assert_eq!(store.get(key).await.unwrap(), None);
}

#[tokio::test]
async fn a_flood_pushes_out_only_its_owners_oldest_values() {
    let store = MemoryStore::with_capacity(10_000);
    let draft = StoreKey { owner: "ada", name: "draft" };
    store.swap(draft, None, Some(b"mine"), HOUR).await.unwrap();
    let names: Vec<_> = (0..1000).map(|index| index.to_string()).collect();
    let mut kept = Vec::new();
    for name in &names {
        store.swap(StoreKey { owner: "bob", name }, None, Some(&[0; 700]), HOUR).await.unwrap();
    }
    for name in &names {
        kept.extend(store.get(StoreKey { owner: "bob", name }).await.unwrap().map(|_| name));
    }
    assert_eq!(kept, names[991..].iter().collect::<Vec<_>>());
    assert!(store.get(draft).await.unwrap().is_some());
    assert!(store.swap(draft, Some(b"mine"), Some(&[0; 6000]), HOUR).await.is_err());
}
