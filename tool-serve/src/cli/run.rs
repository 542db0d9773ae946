//! `run`.

use std::io::{self, IsTerminal, Write};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;
use tool_core::{Block, CallResult, Code, Definition, Failure, Progress, Registry, Success};

use super::args::Run;
use super::program::Program;
use super::{Ended, Exit, Stop, input, terminal};
use crate::invocation::{Confirmation, Invocation};

pub(super) async fn run(mut program: Program, run: Run) -> Ended {
    let registry = program.connect().await?;
    let result = call(&program, &registry, &run).await;
    if run.json {
        terminal::print_data(&tool_core::result_json(&result))?;
    }
    match &result {
        Ok(success) => {
            if !run.json {
                print_success(success)?;
            }
            if holds_handle(&success.outputs.to_json()) {
                terminal::note(
                    "a handle ends with this process; from the command line, save in the same call and go on by id",
                );
            }
        }
        Err(failure) => {
            if !run.json {
                failure.outputs().map(|outputs| print_outputs(&outputs.to_value())).transpose()?;
                terminal::error(&failure.to_string());
            }
            match failure.code() {
                Code::Denied if !failure.started() => {
                    terminal::note(&program.denial_hint(&registry, &run.id))
                }
                Code::NeedsConfirmation => terminal::note("add `--yes` to confirm it"),
                Code::UnknownTool => terminal::note("`list` shows every tool"),
                _ => {}
            }
        }
    }
    Ok(result.as_ref().map_or_else(Exit::of, |_| Exit::Success))
}

fn holds_handle(json: &str) -> bool {
    json.contains(r#""handle":"handle:"#)
}

async fn call(program: &Program, registry: &Registry, run: &Run) -> CallResult {
    // A caller who will be turned away has no input read; the gate does the turning away.
    let tool = registry.describe(&program.caller, &run.id).await.ok();
    let arguments = tool.as_ref().map(|tool| {
        input::arguments(
            &[&*run.input, &run.bare_input].concat(),
            tool,
            registry.limits().argument_bytes,
        )
    });
    let arguments = arguments.transpose()?.unwrap_or_default();
    let host = program.host(registry.clone()).timeout(run.timeout.map(Duration::from_secs));
    let mut invocation =
        Invocation::new(Arc::new(host), program.caller.clone(), run.id.clone(), arguments.into());
    invocation.idempotency_key.clone_from(&run.idempotency_key);
    invocation.confirmation =
        if run.yes { Confirmation::Given } else { Confirmation::WantedIfDestructive };
    let result = attend(invocation.clone()).await;
    let needs_answer = result.as_ref().is_err_and(Failure::awaits_approval);
    match tool.filter(|_| needs_answer && io::stdin().is_terminal()) {
        Some(tool) if ask(&tool).await => {
            attend(Invocation { confirmation: Confirmation::Given, ..invocation }).await
        }
        Some(_) => Err(Failure::new(Code::NeedsConfirmation, "the call was not confirmed")),
        None => result,
    }
}

async fn ask(tool: &Definition) -> bool {
    let nature = if tool.destructive { "is destructive" } else { "needs confirmation" };
    let _ = write!(io::stderr(), "`{}` {nature}. Run it? [y/N] ", tool.id);
    let line = tokio::task::spawn_blocking(|| io::stdin().lines().next());
    tokio::select! {
        line = line => matches!(line, Ok(Some(Ok(answer))) if matches!(&*answer.trim().to_lowercase(), "y" | "yes")),
        _ = tokio::signal::ctrl_c() => false,
    }
}

/// Runs the call with a progress bar. Ctrl-C cancels it, and a second one stops waiting for it.
async fn attend(mut invocation: Invocation) -> CallResult {
    let bar = ProgressBar::no_length();
    let shown = bar.clone();
    invocation.on_progress = Some(Arc::new(move |progress| show(&shown, progress)));
    let cancellation = invocation.cancellation.clone();
    let mut call = pin!(invocation.run());
    let result = loop {
        tokio::select! {
            biased;
            Ok(()) = tokio::signal::ctrl_c() => {
                if cancellation.is_cancelled() {
                    break Err(Failure::new(Code::Cancelled, "stopped while the tool was still running").with_started(true));
                }
                cancellation.cancel();
            }
            result = &mut call => break result,
        }
    };
    bar.finish_and_clear();
    result
}

fn show(bar: &ProgressBar, Progress { done, total, message }: Progress) {
    if bar.is_hidden() {
        return;
    }
    if bar.length() != total || bar.position() == 0 {
        let template =
            if total.is_some() { "{bar:30} {pos}/{len} {msg}" } else { "{spinner} {pos} {msg}" };
        ProgressStyle::with_template(template).into_iter().for_each(|style| bar.set_style(style));
        total.into_iter().for_each(|total| bar.set_length(total));
    }
    bar.set_position(done);
    message.into_iter().for_each(|message| bar.set_message(terminal::inert(&message).into_owned()));
}

fn print_success(success: &Success) -> Result<(), Stop> {
    success.message.iter().try_for_each(|message| terminal::print_data(message))?;
    let Some(blocks) = success.content() else { return print_outputs(&success.outputs.to_value()) };
    blocks.iter().try_for_each(|block| match (block.as_text(), block) {
        (Some(text), _) => terminal::print_data(&text),
        (
            None,
            Block::Image { mime_type, .. }
            | Block::Audio { mime_type, .. }
            | Block::File { mime_type, .. },
        ) => terminal::print_data(&format!("[{mime_type}; `--json` gives its bytes in Base64]")),
        (None, Block::Text { .. }) => Ok(()),
    })
}

/// A single output bare, so that it can be piped; several as `name: value`.
fn print_outputs(outputs: &Value) -> Result<(), Stop> {
    let text = |value: &Value| value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned);
    let outputs: Vec<_> = outputs.as_object().into_iter().flatten().collect();
    match outputs[..] {
        [(_, only)] => terminal::print_data(&text(only)),
        _ => outputs.iter().try_for_each(|(name, value)| {
            terminal::print_data(&format!("{name}: {}", text(value)))
        }),
    }
}
