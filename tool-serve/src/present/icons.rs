//! Icon packs, by which `pack:icon` becomes a picture.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// SVG icons by pack and name. A tool whose icon is not here simply has none.
#[derive(Clone, Debug, Default)]
pub struct Icons(HashMap<String, String>);

impl Icons {
    /// Adds a pack of names and SVG documents.
    #[must_use]
    pub fn pack<'a>(
        mut self,
        pack: &str,
        icons: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        self.0.extend(
            icons.into_iter().map(|(name, svg)| (format!("{pack}:{name}"), svg.to_owned())),
        );
        self
    }

    pub(crate) fn svg(&self, icon: &str) -> Option<&str> {
        self.0.get(icon).map(String::as_str)
    }

    pub(crate) fn data_uri(&self, icon: &str) -> Option<String> {
        Some(format!("data:image/svg+xml;base64,{}", STANDARD.encode(self.svg(icon)?)))
    }
}
