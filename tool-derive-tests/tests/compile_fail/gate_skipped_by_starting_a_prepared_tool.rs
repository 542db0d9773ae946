use tool_core::Call;
use tool_core::__private::Spec;

fn main() {
    let _ = |spec: &Spec<'_>, call: &'static Call<'static>| match (spec.prepare)(call) {
        tool_core::__private::Step::Ready(Some(prepared)) => drop(prepared.run),
        _ => {}
    };
}
