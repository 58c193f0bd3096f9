//! The platforms and libraries that come with the program.

/// A built-in YAML file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Builtin {
    /// Its name under `platform` or `libraries`.
    pub name: &'static str,
    /// Its text, which works as a file of the user's own.
    pub text: &'static str,
}

/// The built-in platforms.
pub const PLATFORMS: &[Builtin] = &[];

/// The built-in libraries.
pub const LIBRARIES: &[Builtin] = &[];

impl Builtin {
    /// The built-in platform or library of this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        PLATFORMS.iter().chain(LIBRARIES).find(|builtin| builtin.name.eq_ignore_ascii_case(name)).copied()
    }

    /// One sentence on what it is.
    pub fn description(self) -> String {
        String::new()
    }

    /// For a library, the built-in platform that it is written for.
    pub fn platform(self) -> Option<String> {
        None
    }
}
