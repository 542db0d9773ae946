//! What one caller may see. It is step 2 that decides, so what is hidden cannot be called.

mod search;
mod searchable;

use std::ops::Deref;
use std::pin::pin;
use std::sync::Arc;

use serde_json::Value;

pub use self::search::search;
use crate::access::Account;
use crate::call::{Context, Controls};
use crate::definition::Definition;
use crate::gate::admission;
use crate::registry::Registry;
use crate::result::Failure;
use crate::schema::walk;
use crate::sync::{catch_async, now};

/// A tool as one caller sees it. It derefs to its [`Definition`].
#[derive(Clone, Debug)]
pub struct Listed {
    definition: Arc<Definition>,
    unmet: Option<String>,
}

impl Listed {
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

impl Registry {
    /// The tools that this caller may try, in the order of their ids and in the caller's language.
    ///
    /// A tool whose `async` gate would have to wait is left out; see [`list_async`](Self::list_async).
    pub fn list(&self, account: &Account) -> Vec<Listed> {
        (0..self.entries().len()).filter_map(|index| now(self.visible(index, account))?).collect()
    }

    /// Like [`list`](Self::list), and waits for `async` gates.
    pub async fn list_async(&self, account: &Account) -> Vec<Listed> {
        self.list_page(account, None, usize::MAX).await
    }

    /// Up to `count` tools of [`list_async`](Self::list_async), from after the one with that id.
    pub async fn list_page(
        &self,
        account: &Account,
        after: Option<&str>,
        count: usize,
    ) -> Vec<Listed> {
        let entries = self.entries().as_slice();
        let start = entries.partition_point(|entry| Some(&*entry.definition.id) <= after);
        let mut page = Vec::new();
        for index in start..entries.len() {
            if page.len() == count {
                break;
            }
            page.extend(self.visible(index, account).await);
        }
        page
    }

    /// Every tool with the state of its requirements, for an operator: `account` hides nothing.
    pub fn list_all(&self, account: &Account) -> Vec<Listed> {
        (0..self.entries().len()).map(|index| self.listed(index, account)).collect()
    }

    /// One tool, or the failure that calling it would give at step 1 or 2.
    pub async fn describe(&self, account: &Account, tool: &str) -> Result<Listed, Failure> {
        let index =
            self.index_of(tool).ok_or_else(|| admission::unknown_tool(self, tool, account))?;
        admission::check_standing(self.entry(index), account)
            .map_err(|refusal| refusal.explain())?;
        self.pass_own_gate(index, account).await?;
        Ok(self.listed(index, account))
    }

    async fn visible(&self, index: usize, account: &Account) -> Option<Listed> {
        admission::check_standing(self.entry(index), account).ok()?;
        self.pass_own_gate(index, account).await.ok()?;
        Some(self.listed(index, account))
    }

    async fn pass_own_gate(&self, index: usize, account: &Account) -> Result<(), Failure> {
        if self.entry(index).gate.is_none() {
            return Ok(());
        }
        let context = Context::new(self, index, account, Controls::default());
        let verdict = catch_async(pin!(admission::check_gate(&context))).await;
        verdict.unwrap_or_else(|panic| Err(Failure::internal(panic.0)))
    }

    fn listed(&self, index: usize, account: &Account) -> Listed {
        let entry = self.entry(index);
        let unmet = entry.requirements.as_ref().and_then(|_| {
            admission::unmet_requirement(&Context::new(self, index, account, Controls::default()))
        });
        Listed { definition: self.translated(&entry.definition, account), unmet }
    }

    fn translated(&self, definition: &Arc<Definition>, account: &Account) -> Arc<Definition> {
        let (Some(translator), Some(locale)) = (&self.settings().translator, account.locale())
        else {
            return definition.clone();
        };
        let translate =
            |text: &mut String| translator(locale, text).into_iter().for_each(|new| *text = new);
        let mut definition = Definition::clone(definition);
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
        Arc::new(definition)
    }
}
