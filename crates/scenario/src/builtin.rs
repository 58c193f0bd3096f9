//! The platforms and libraries that come with the program.

use crate::diagnostics::Diagnostics;
use crate::syntax::{Layer, Node, Source, yaml};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Builtin {
    /// Its name under `platform` or `libraries`.
    pub name: &'static str,
    /// Its text, which works as a file of the user's own.
    pub text: &'static str,
}

macro_rules! embed {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$(Builtin { name: $name, text: include_str!(concat!("../", $folder, "/", $name, ".yaml")) }),*]
    };
}

pub const PLATFORMS: &[Builtin] =
    embed!("platforms": "roblox", "roblox-2026-04", "roblox-2025", "roblox-classic", "nest-sandbox", "nest-commercial");

pub const LIBRARIES: &[Builtin] = embed!("libraries":
    "ProfileStore", "ProfileService", "DataStore2", "Lapis", "DocumentService", "Lyra", "Suphi",
    "HomeAssistant", "Homebridge", "Scrypted", "go2rtc", "openHAB",
);

/// The values that a platform may leave out.
pub(crate) const DEFAULTS: &[Builtin] = embed!("platforms": "defaults");

impl Builtin {
    pub fn description(self) -> String {
        self.field("description").unwrap_or_default()
    }

    /// For a library, the built-in platform that it is written for.
    pub fn platform(self) -> Option<String> {
        self.field("platform")
    }

    /// The one of `builtins` with this name, in any letter case and with or without spaces and hyphens.
    pub fn among(builtins: &[Self], name: &str) -> Option<Self> {
        fn letters(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(|byte| !b" -_".contains(byte)).map(|byte| byte.to_ascii_lowercase())
        }
        builtins.iter().find(|builtin| letters(builtin.name).eq(letters(name))).copied()
    }

    pub(crate) fn parse(self) -> Result<Node, Diagnostics> {
        yaml::parse(&Source::new(&format!("<built-in {}>", self.name), self.text.to_owned(), Layer::Included), 0)
    }

    fn field(self, name: &str) -> Option<String> {
        Some(self.parse().ok()?.get(name)?.as_text()?.trim().to_owned())
    }
}
