//! The gate: the one path from a request to a tool.
//!
//! A request passes these phases. Each is a value that only the phase before it can make, so none
//! can be skipped, and whatever wants less than a call stops early on the same path.
//!
//! | Phase | Gives | Settles |
//! |---|---|---|
//! | look up | `Found` | Which tool is meant |
//! | admit | `Admitted` | Whether this caller may try it, whatever the arguments |
//! | open | `Opened` | Its requirements, a place among the calls in flight, and its resources |
//! | read | `Read` | The arguments: converted, validated, refined and loaded |
//! | authorize | `Authorized` | The rules over those arguments |
//! | confirm | `Confirmed` | The approval, if one is demanded, and the hooks |
//! | run | `Success` | The tool itself, and its outputs |
//!
//! `supervise` looks the tool up, and gives each function here the deadline, the catching of panics,
//! the commit and the audit.

mod admit;
mod answers;
mod approval;
mod arguments;
mod attempt;
mod audit;
mod authorize;
mod bounds;
mod commit;
mod confirm;
mod entities;
mod given;
mod handles;
mod in_flight;
mod listing;
mod look_up;
mod nested;
mod open;
mod outputs;
mod read;
mod refine;
mod request;
mod rulings;
mod run;
mod standing;
mod supervise;
mod view;

use serde_json::Value;

use self::admit::admit;
pub use self::answers::{Answers, Consent};
pub(crate) use self::attempt::Attempt;
pub use self::attempt::Hosting;
pub(crate) use self::audit::Audited;
use self::authorize::authorize;
pub(crate) use self::commit::GRACE;
use self::confirm::{ask_hooks, confirm};
pub use self::given::Arguments;
pub(crate) use self::given::Given;
#[cfg(feature = "catalog")]
pub(crate) use self::listing::is_listed;
pub(crate) use self::listing::{describe_tool, enquiry, list, list_all, list_at_once};
use self::look_up::Found;
pub(crate) use self::look_up::resolve;
use self::open::open;
use self::read::{Desk, read, read_so_far};
pub use self::request::Request;
use self::run::run;
#[cfg(feature = "catalog")]
pub(crate) use self::standing::{Refusal, check_standing};
pub(crate) use self::supervise::audit_unresolved;
pub(crate) use self::view::{Settings, View};
use crate::listing::Listed;
use crate::result::{CallResult, Failure};

/// The whole path.
async fn call(found: &Found<'_>) -> CallResult {
    let admitted = admit(found).await?;
    let opened = open(admitted).await?;
    let mut desk = Desk::default();
    let read = read(opened, &mut desk).await?;
    let call = read.as_call();
    let mut authorized = authorize(read, &call).await?;
    let confirmed = confirm(&mut authorized).await?;
    run(&mut authorized, confirmed).await
}

/// Whether a call would be allowed. Nobody is asked, and the tool does not run.
async fn decide(found: &Found<'_>) -> Result<(), Failure> {
    let admitted = admit(found).await?;
    let opened = open(admitted).await?;
    let mut desk = Desk::default();
    let read = read(opened, &mut desk).await?;
    let call = read.as_call();
    let authorized = authorize(read, &call).await?;
    ask_hooks(&authorized)
}

/// The input schema, as the refiners narrow it for the arguments so far.
async fn refine(found: &Found<'_>) -> Result<Value, Failure> {
    let admitted = admit(found).await?;
    let opened = open(admitted).await?;
    read_so_far(opened).await
}

/// The tool as its caller sees it, alone or in a listing.
async fn describe(found: &Found<'_>) -> Result<Listed, Failure> {
    let admitted = admit(found).await?;
    Ok(admitted.found().listed())
}
