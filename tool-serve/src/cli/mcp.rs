//! `mcp`.

use tool_core::{Listed, Registry};

use super::exit::{Ended, Exit, Stop};
use super::hosting::{Hosting, stop_signal};
use super::program::Program;
use super::terminal;
use crate::mcp::{Handler, Stdio, serve_lines};

pub(super) async fn mcp(mut program: Program, hosting: &Hosting) -> Ended {
    // First, since the application may print while it starts.
    let Stdio { input, output } = Stdio::take().map_err(Stop::failure)?;
    let stop = stop_signal()?;
    let host = hosting.host(&mut program).await?;
    explain_an_empty_list(&program, &host.registry).await;
    let handler = Handler::new(host.clone(), program.caller);
    serve_lines(handler, input, output, host.registry.limits(), stop)
        .await
        .map_err(Stop::failure)?;
    host.drained().await;
    Ok(Exit::Success)
}

async fn explain_an_empty_list(program: &Program, registry: &Registry) {
    let listed = registry.list_async(&program.caller).await;
    if listed.iter().any(Listed::is_available) {
        return;
    }
    let why =
        match (listed.first().and_then(Listed::unmet_requirement), registry.definitions().next()) {
            (Some(reason), _) => format!("a requirement is not met: {reason}"),
            (None, Some(tool)) => program.denial_hint(registry, &tool.id),
            (None, None) => "`--tag`, `--operation` or `--read-only` has left none".to_owned(),
        };
    terminal::warning(&format!("the client will see no tool: {why}"));
}
