//! One tool in a listing.

use std::ops::Deref;
use std::sync::Arc;

use serde_json::Value;

use crate::access::Account;
use crate::definition::Definition;
use crate::schema::walk;

/// From a locale and a text to its translation, if there is one.
pub(crate) type Translate = dyn Fn(&str, &str) -> Option<String> + Send + Sync;

/// A tool as one caller sees it. It derefs to its [`Definition`].
#[derive(Clone, Debug)]
pub struct Listed {
    definition: Arc<Definition>,
    unmet: Option<String>,
}

impl Listed {
    /// In the caller's language, where there is a way to translate.
    pub(crate) fn new(
        definition: &Arc<Definition>,
        unmet: Option<String>,
        translate: Option<&Translate>,
        caller: &Account,
    ) -> Self {
        let definition = match (translate, caller.locale()) {
            (Some(translate), Some(locale)) => Arc::new(translated(definition, translate, locale)),
            _ => definition.clone(),
        };
        Self { definition, unmet }
    }

    /// Why it cannot be called at present, if a requirement is unmet.
    pub fn unmet_requirement(&self) -> Option<&str> {
        self.unmet.as_deref()
    }

    /// Whether its requirements are met. Offer a model only those that are.
    pub fn is_available(&self) -> bool {
        self.unmet.is_none()
    }
}

impl Deref for Listed {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        &self.definition
    }
}

fn translated(definition: &Definition, translate: &Translate, locale: &str) -> Definition {
    let translate = |text: &mut String| {
        if let Some(translation) = translate(locale, text) {
            *text = translation;
        }
    };
    let mut definition = definition.clone();
    translate(&mut definition.label);
    translate(&mut definition.description);
    for schema in [&mut definition.input_schema, &mut definition.output_schema] {
        walk::rewrite(schema, &mut |object| {
            for keyword in ["title", "description"] {
                if let Some(Value::String(text)) = object.get_mut(keyword) {
                    translate(text);
                }
            }
        });
    }
    definition
}
