//! rig, which decodes straight into the argument type and checks no constraint.
//!
//! Its own dispatch is a bus for a whole agent, so only its steps for one tool are taken here.

use rig_core::tool::{IntoToolOutput, Tool, ToolContext};
use workloads::timing::{in_process, ready};
use workloads::tools::*;

fn run(tool: &impl Tool, arguments: &str) -> String {
    let input = serde_json::from_str(arguments).unwrap();
    let output = ready(tool.call(&mut ToolContext::default(), input)).unwrap();
    output.into_tool_output().unwrap().render()
}

fn main() {
    macro_rules! declare {
        ($($tool:ident $input:ident $output:ident),*) => {[$({
            struct Declared;

            impl Tool for Declared {
                const NAME: &str = stringify!($tool);
                type Args = $input;
                type Output = $output;
                type Error = !;

                fn description(&self) -> String {
                    "Does its work.".into()
                }

                fn parameters(&self) -> serde_json::Value {
                    schemars::schema_for!($input).to_value()
                }

                async fn call(&self, _: &mut ToolContext, input: $input) -> Result<$output, !> {
                    Ok($tool(input))
                }
            }
            (stringify!($tool), (|text| run(&Declared, text)) as fn(&str) -> String)
        }),*]};
    }
    let tools = workloads::with_each_tool!(declare);
    in_process(|name, arguments| {
        let (_, run) = tools.iter().find(|(known, _)| *known == name).unwrap();
        run(str::from_utf8(arguments).unwrap()).into_bytes()
    });
}
