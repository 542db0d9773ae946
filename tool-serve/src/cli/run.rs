//! `run`.

use std::io::{self, IsTerminal, Write};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;
use tool_core::server::{Answers, Conversation, Ending, Reply, after_start, converse};
use tool_core::{
    Approval, AuditAction, Block, CallResult, Code, Failure, Progress, Question, Registry, Success,
};

use super::args::Run;
use super::exit::{Ended, Exit, Stop};
use super::program::Program;
use super::{input, terminal};
use crate::call::invocation::Invocation;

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
                    "a handle ends with this process, unless the program has a shared store; save in the same call and go on by id",
                );
            }
        }
        Err(failure) => {
            if !run.json {
                if let Some(outputs) = failure.outputs() {
                    print_outputs(&outputs.to_value())?;
                }
                terminal::error(&failure.to_string());
            }
            match failure.code() {
                Code::Denied if !failure.started() => {
                    terminal::note(&program.denial_hint(&registry, &run.id));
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
    let host =
        Arc::new(program.host(registry.clone()).timeout(run.timeout.map(Duration::from_secs)));
    // A caller who is turned away has no input read.
    let tool = host.screen(&program.caller, &run.id).await?;
    let inputs = [&*run.input, &run.bare_input].concat();
    let arguments = input::arguments(&inputs, &tool, registry.limits().argument_bytes)?;
    let mut call = Invocation::new(
        host,
        program.caller.clone(),
        &run.id,
        arguments.into(),
        AuditAction::Call,
    )?;
    call.idempotency_key.clone_from(&run.idempotency_key);
    call.asks_before_destructive = true;
    let mut answers = Answers::default();
    if run.yes {
        answers.approve_unseen();
    }
    let Ending::Result(result) = converse(&mut TerminalCall(call), answers).await;
    result
}

struct TerminalCall(Invocation);

impl Conversation for TerminalCall {
    type Later = !;

    fn send(&mut self, answers: &Answers) -> impl Future<Output = CallResult> + Send {
        attend(self.0.clone(), answers.clone())
    }

    async fn ask(&mut self, question: &Question) -> Reply<!> {
        match question {
            Question::Approval(approval) if io::stdin().is_terminal() => {
                if is_approved(approval).await { Reply::Yes } else { Reply::No }
            }
            _ => Reply::Unanswered("there is no terminal to ask on"),
        }
    }
}

async fn is_approved(Approval { tool, lines, .. }: &Approval) -> bool {
    let nature = if tool.destructive { "is destructive" } else { "needs confirmation" };
    let mut prompt = format!("`{}` {nature}.\n", tool.id);
    for line in lines {
        prompt.extend(["  ", line, "\n"]);
    }
    let _ = write!(io::stderr(), "{prompt}Run it? [y/N] ");
    // Not on tokio's pool: after Ctrl-C, a runtime that shuts down would wait for this read.
    let (sender, line) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || sender.send(io::stdin().lines().next()));
    tokio::select! {
        line = line => matches!(line, Ok(Some(Ok(answer))) if matches!(&*answer.trim().to_lowercase(), "y" | "yes")),
        _ = tokio::signal::ctrl_c() => false,
    }
}

/// Runs the call with a progress bar. Ctrl-C cancels it, and a second one stops waiting for it.
async fn attend(mut invocation: Invocation, answers: Answers) -> CallResult {
    let bar = ProgressBar::no_length();
    let shown = bar.clone();
    invocation.on_progress = Some(Arc::new(move |progress| show(&shown, progress)));
    let cancellation = invocation.cancellation.clone();
    let mut call = pin!(invocation.send(answers));
    let result = loop {
        tokio::select! {
            biased;
            Ok(()) = tokio::signal::ctrl_c() => {
                if cancellation.is_cancelled() {
                    break Err(after_start(Failure::new(Code::Cancelled, "stopped while the tool was still running")));
                }
                cancellation.cancel();
            }
            result = &mut call => break result,
        }
    };
    bar.finish_and_clear();
    result
}

fn show(bar: &ProgressBar, Progress { done, total, message, .. }: Progress) {
    if bar.is_hidden() {
        return;
    }
    if bar.length() != total || bar.position() == 0 {
        let template =
            if total.is_some() { "{bar:30} {pos}/{len} {msg}" } else { "{spinner} {pos} {msg}" };
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style);
        }
        if let Some(total) = total {
            bar.set_length(total);
        }
    }
    bar.set_position(done);
    if let Some(message) = message {
        bar.set_message(terminal::inert(&message).into_owned());
    }
}

fn print_success(success: &Success) -> Result<(), Stop> {
    if let Some(message) = &success.message {
        terminal::print_data(message)?;
    }
    let Some(blocks) = success.content() else { return print_outputs(&success.outputs.to_value()) };
    blocks.iter().try_for_each(|block| match (block.as_text(), block) {
        (Some(text), _) => terminal::print_data(&text),
        (
            None,
            Block::Image { mime_type, .. }
            | Block::Audio { mime_type, .. }
            | Block::File { mime_type, .. },
        ) => terminal::print_data(&format!("[{mime_type}; `--json` gives its bytes in Base64]")),
        (None, _) => Ok(()),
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
