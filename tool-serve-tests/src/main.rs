//! The program that the tests run: tools that misbehave, and those that outside checkers ask for.

use std::process::ExitCode;

use tool_serve::App;
use tool_serve::http::Form;

const LETTER: &str = r#"<div class="field"><label for="to">Dear</label><input id="to" name="name"></div>
<div class="field"><label class="tick"><input type="checkbox" name="lock:name">Always</label></div>"#;

fn main() -> anyhow::Result<ExitCode> {
    let idle = std::env::var("FIXTURE_IDLE_TOOLS").map_or(Ok(0), |count| count.parse())?;
    let app = App::new(tool_serve_tests::tools().with(tool_serve_tests::idle_tools(idle)))
        .named("fixture", "1.0.0")
        .policy(tool_serve_tests::policy()?);
    let app = app.setup(async |registry| {
        if std::env::var_os("FIXTURE_PRINTS").is_some() {
            println!("starting");
        }
        Ok(registry)
    });
    Ok(tool_serve::main(app.server(|server| server.form("letter", Form::html(LETTER)))))
}
