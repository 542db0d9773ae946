//! rig, which decodes straight into the argument type and checks no constraint.


use rig_core::tool::{ErasedTool, PortableTool, ToolContext};
use workloads::timing::{in_process, ready};
use workloads::tools::*;

fn main() {
    macro_rules! declare {
        ($($tool:ident $input:ident $output:ident),*) => {[$({
            struct Tool;

            impl PortableTool for Tool {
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

                async fn call(&self, input: $input) -> Result<$output, !> {
                    Ok($tool(input))
                }
            }
            (stringify!($tool), &Tool as &dyn ErasedTool)
        }),*]};
    }
    let (tools, mut context) = (workloads::with_each_tool!(declare), ToolContext::default());
    in_process(|name, arguments| {
        let (_, tool) = tools.iter().find(|(known, _)| *known == name).unwrap();
        ready(tool.execute(str::from_utf8(arguments).unwrap().into(), &mut context))
            .output()
            .render()
            .into_bytes()
    });
}
