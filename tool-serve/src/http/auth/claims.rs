//! Reading a token's claims, which each issuer shapes in its own way.

use serde_json::Value;

/// The claim at a path such as `realm_access.roles`. A claim's own name may hold dots, as
/// `https://example.com/roles` does, so the longest name that exists is taken first.
pub(super) fn at<'a>(claims: &'a Value, path: &str) -> Option<&'a Value> {
    claims.get(path).or_else(|| {
        let mut splits = path.rmatch_indices('.').map(|(dot, _)| (&path[..dot], &path[dot + 1..]));
        splits.find_map(|(name, rest)| at(claims.get(name)?, rest))
    })
}

/// The texts of a claim that is a list of them, or just one.
pub(super) fn texts(claim: &Value) -> impl Iterator<Item = &str> {
    claim
        .as_array()
        .map_or(std::slice::from_ref(claim), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str)
}

pub(super) fn scopes(claims: &Value) -> impl Iterator<Item = &str> {
    texts(&claims["scope"]).chain(texts(&claims["scp"])).flat_map(str::split_whitespace)
}

/// Whether this is Entra's token for an application that acts for no user, which has roles in place
/// of scopes. Any other token without scopes was granted none, and must not get more for that.
pub(super) fn is_an_applications_own(claims: &Value) -> bool {
    let lacks = |name| claims.get(name).is_none();
    // In a user's ID token, which has no scopes either, these two differ.
    let is_its_own_subject = lacks("oid") || claims["oid"] == claims["sub"];
    lacks("scope")
        && lacks("scp")
        && (claims["idtyp"] == "app" || (!lacks("roles") && is_its_own_subject))
}
