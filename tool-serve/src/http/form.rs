//! An application's own markup in the Explorer.

/// A form that stands in for a generated one, where a tool names it in `forms(...)`.
#[derive(Clone, Debug)]
pub struct Form(pub(super) &'static str);

impl Form {
    /// The application's own markup, shown as it is; scripts and inline styles do not run.
    ///
    /// Name each control after its input. In a `configure` form, a checkbox `lock:NAME` locks one.
    pub fn html(markup: &'static str) -> Self {
        Self(markup)
    }
}
