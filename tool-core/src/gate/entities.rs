//! Loading entities in step 4, and their operations in step 5.

use super::{admission, handles};
use crate::call::Context;
use crate::check::{MAX_VIOLATIONS, Violation};
use crate::entity::{AnyEntity, EntityType, HANDLE_PREFIX, Loaded};
use crate::json::Json;
use crate::result::{Code, Failure};
use crate::text::pointer;

/// What was loaded, by input.
pub(super) type Entities = Vec<(String, Vec<Loaded>)>;

/// Loads the entity or list of entities that `value` names, in one query.
pub(super) async fn load(
    context: &Context,
    entity: EntityType,
    input: &str,
    value: Json<'_>,
) -> Result<Result<Vec<Loaded>, Vec<Violation>>, Failure> {
    let is_list = entity.is_list;
    let names: Vec<_> = if is_list { value.items().collect() } else { vec![value] };
    let mut held = Vec::with_capacity(names.len());
    for name in &names {
        let token = name
            .as_str()
            .filter(|text| entity.handles.is_some() && text.starts_with(HANDLE_PREFIX));
        held.push(match token {
            Some(token) => Some(handles::fetch(context, entity, token).await?),
            None => None,
        });
    }
    let ids = names.iter().zip(&held).map(|(name, held)| match held {
        Some(held) => Some(held.as_ref()?.id.as_ref()?.get(0)),
        None => Some(*name),
    });
    let ids: Vec<_> = ids.collect();
    let wanted: Vec<_> = ids.iter().flatten().copied().collect();
    let mut saved =
        (entity.load)(&wanted, context).await.map_err(|error| context.expose(error))?.into_iter();

    let (mut loaded, mut violations) = (Vec::new(), Vec::new());
    for (index, (id, held)) in ids.iter().zip(&held).enumerate() {
        let held_copy = held.as_ref().and_then(Option::as_ref);
        let authority = match id {
            Some(_) => saved.next().flatten(),
            None => held_copy.map(|copy| copy.value.clone()),
        };
        match viewable(context, entity, authority).await? {
            Some(authority) => loaded.push(combine(entity, authority, held_copy)?),
            None if violations.len() == MAX_VIOLATIONS => break,
            None => {
                let path =
                    pointer([input].into_iter().chain(is_list.then_some(&*index.to_string())));
                violations.push(Violation::new(path, not_found(entity, held.is_some())));
            }
        }
    }
    Ok(if violations.is_empty() { Ok(loaded) } else { Err(violations) })
}

/// One wording for what is missing and what may not be viewed.
fn not_found(entity: EntityType, is_handle: bool) -> String {
    match is_handle {
        true => format!(
            "is not a handle to any {} that you may view; handles expire, so use an id or start again",
            entity.kind
        ),
        false => format!("is not the id of any {} that you may view", entity.kind),
    }
}

async fn viewable(
    context: &Context,
    entity: EntityType,
    found: Option<AnyEntity>,
) -> Result<Option<AnyEntity>, Failure> {
    let Some(found) = found else { return Ok(None) };
    let access =
        (entity.access)(&found, "view", context).await.map_err(|error| context.expose(error));
    match access {
        Ok(access) => Ok(access.is_allowed().then_some(found)),
        // A denial in the form of an error must not show that the entity exists either.
        Err(failure) if failure.code() == Code::Denied => Ok(None),
        Err(failure) => Err(failure),
    }
}

fn combine(
    entity: EntityType,
    authority: AnyEntity,
    held: Option<&handles::Held>,
) -> Result<Loaded, Failure> {
    let (Some(held), Some(codec)) = (held, entity.handles) else {
        return Ok(Loaded { value: authority.clone(), authority, lease: None });
    };
    if (codec.revision)(&held.value) != (codec.revision)(&authority) {
        let message = format!(
            "the {} was saved again after this handle was made; start again from its id",
            entity.kind
        );
        return Err(Failure::new(Code::Conflict, message));
    }
    Ok(Loaded { value: held.value.clone(), authority, lease: Some(held.lease.clone()) })
}

/// Step 5 for entities. Where they are the whole rule, a call that passes none is denied.
pub(super) async fn authorize(context: &Context, entities: &Entities) -> Result<(), Failure> {
    let access = &context.definition().access;
    let is_whole_rule = access.permission.is_none() && access.rule.is_none();
    if is_whole_rule && entities.iter().all(|(_, loaded)| loaded.is_empty()) {
        return Err(admission::denied(Some(
            "access follows from an entity, and the call names none",
        )));
    }
    check_operations(context, entities).await
}

pub(super) async fn check_operations(
    context: &Context,
    entities: &Entities,
) -> Result<(), Failure> {
    for stage in &context.entry().stages {
        let Some(entity) = stage.entity else { continue };
        let passed = entities.iter().filter(|(input, _)| *input == stage.input);
        let passed: Vec<_> = passed.flat_map(|(_, loaded)| loaded).collect();
        // Loading has asked `view` already.
        for operation in &stage.operations {
            for loaded in passed.iter().filter(|_| *operation != "view").collect::<Vec<_>>() {
                let verdict = (entity.access)(&loaded.authority, operation, context).await;
                let verdict = verdict.map(|access| match access.reason() {
                    None if !access.is_allowed() => {
                        access.because(format!("you may not {operation} this {}", entity.kind))
                    }
                    _ => access,
                });
                admission::require(context, Some(verdict))?;
            }
        }
    }
    Ok(())
}
