//! Makes each Rust snippet of the README and the manual a doctest.

macro_rules! pages {
    ($($(#[$attribute:meta])* $name:ident: $path:literal,)*) => {$(
        $(#[$attribute])*
        #[doc = include_str!(concat!("../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme: "README.md",
    bridge: "docs/bridge.md",
    inboxes: "docs/inboxes.md",
    inspecting: "docs/inspecting.md",
    #[cfg(feature = "input")]
    migrating: "docs/migrating-from-vecs.md",
    #[cfg(feature = "asset")]
    prefabs: "docs/prefabs.md",
    #[cfg(feature = "save")]
    saving: "docs/saving.md",
}
