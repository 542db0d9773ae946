//! Each page of the manual, so that its Rust examples are tests.

macro_rules! pages {
    ($($name:ident $file:literal)*) => {$(
        #[doc = include_str!(concat!("../../", $file))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md"
    access "docs/access.md"
    arguments "docs/arguments.md"
    attributes "docs/attributes.md"
    ci "docs/ci.md"
    coming_from "docs/coming-from.md"
    providers "docs/providers.md"
    service "docs/service.md"
    serving "docs/serving.md"
    sign_in "docs/sign-in.md"
    tools "docs/tools.md"
}
