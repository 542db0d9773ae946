//! From the ids and handles in an input to entities that the caller may view.

use super::arguments::Checked;
use super::handles::{self, Held};
use super::look_up::Found;
use crate::check::{MAX_VIOLATIONS, Violation};
use crate::compile::EntityStage;
use crate::entity::{AnyEntity, EntityType, HANDLE_PREFIX, Loaded, LoadedInput};
use crate::json::Json;
use crate::result::{Code, Failure};
use crate::text::pointer;

/// How the caller named one entity.
enum Named<'a> {
    Id(Json<'a>),
    Handle(Box<Held>),
    /// It has expired, is someone else's, or never was.
    UnknownHandle,
}

impl Named<'_> {
    /// The id of the saved record, if there should be one.
    fn id(&self) -> Option<Json<'_>> {
        match self {
            Self::Id(id) => Some(*id),
            Self::Handle(held) => held.id(),
            Self::UnknownHandle => None,
        }
    }
}

/// Loads what one input names, in one query, unless it is absent or at fault. An entity that the
/// caller may not view is a violation of the input.
pub(super) async fn load<'a>(
    found: &Found<'_>,
    stage: &'a EntityStage,
    arguments: &mut Checked<'a>,
) -> Result<(), Failure> {
    let EntityStage { input, entity, .. } = stage;
    let Some(value) = arguments.value_of(input) else { return Ok(()) };
    if arguments.unchecked.includes(input) {
        return Ok(());
    }
    let names = read_names(found, entity, value).await?;
    let ids: Vec<_> = names.iter().filter_map(Named::id).collect();
    let records = (entity.load)(&ids, &found.context).await.map_err(|error| found.expose(error))?;

    // There is one for each id, in the same order.
    let mut records = records.into_iter();
    let mut entities = Vec::with_capacity(names.len());
    let mut violations = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let authority = match name {
            Named::UnknownHandle => None,
            Named::Handle(draft) if draft.id().is_none() => Some(draft.entity().clone()),
            Named::Handle(_) | Named::Id(_) => records.next().flatten(),
        };
        if let Some(authority) = authority
            && may_view(found, entity, &authority).await?
        {
            entities.push(loaded(entity, name, authority)?);
        } else if violations.len() < MAX_VIOLATIONS {
            violations.push(not_found(stage, index, name));
        } else {
            break;
        }
    }

    if violations.is_empty() {
        arguments.entities.push(LoadedInput { input, entities });
    } else {
        arguments.unchecked.violations.extend(violations);
    }
    Ok(())
}

async fn read_names<'v>(
    found: &Found<'_>,
    entity: &EntityType,
    value: Json<'v>,
) -> Result<Vec<Named<'v>>, Failure> {
    let values: Vec<_> = if entity.is_list { value.items().collect() } else { vec![value] };
    let mut names = Vec::with_capacity(values.len());
    for value in values {
        names.push(match (entity.handles, value.as_str()) {
            (Some(codec), Some(token)) if token.starts_with(HANDLE_PREFIX) => {
                match handles::fetch(found, entity, codec, token).await? {
                    Some(held) => Named::Handle(Box::new(held)),
                    None => Named::UnknownHandle,
                }
            }
            _ => Named::Id(value),
        });
    }
    Ok(names)
}

async fn may_view(
    found: &Found<'_>,
    entity: &EntityType,
    record: &AnyEntity,
) -> Result<bool, Failure> {
    match (entity.access)(record, "view", &found.context).await.map_err(|error| found.expose(error))
    {
        Ok(access) => Ok(access.is_allowed()),
        // A denial in the form of an error must not show that the entity exists either.
        Err(failure) if failure.code() == Code::Denied => Ok(false),
        Err(failure) => Err(failure),
    }
}

/// The tool gets what a handle holds, while access is decided on `authority`, the saved record.
fn loaded(entity: &EntityType, name: &Named<'_>, authority: AnyEntity) -> Result<Loaded, Failure> {
    let (Named::Handle(held), Some(codec)) = (name, entity.handles) else {
        return Ok(Loaded { value: authority.clone(), authority, lease: None });
    };
    if (codec.revision)(held.entity()) != (codec.revision)(&authority) {
        let message = format!(
            "the {} was saved again after this handle was made; start again from its id",
            entity.kind
        );
        return Err(Failure::new(Code::Conflict, message));
    }
    Ok(Loaded { value: held.entity().clone(), authority, lease: Some(held.lease.clone()) })
}

/// One wording for what is missing and what may not be viewed.
fn not_found(stage: &EntityStage, index: usize, name: &Named<'_>) -> Violation {
    let kind = stage.entity.kind;
    let mut path = pointer([&*stage.input]);
    if stage.entity.is_list {
        path = format!("{path}/{index}");
    }
    let message = match name {
        Named::Id(_) => format!("is not the id of any {kind} that you may view"),
        Named::Handle(_) | Named::UnknownHandle => format!(
            "is not a handle to any {kind} that you may view; handles expire, so use an id or start again"
        ),
    };
    Violation::new(path, message)
}
