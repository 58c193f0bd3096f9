//! The scenarios that a newcomer starts from.

use std::sync::Arc;

use quotasim_scenario::{Builtin, Diagnostic, Diagnostics, LIBRARIES, MemoryFiles, PLATFORMS, Platform};

const DEFAULT_PLATFORM: &str = "roblox";
/// Stands for no built-in platform: the scenario holds its own calls and limits.
const CUSTOM: Builtin = Builtin { name: "custom", text: include_str!("../templates/custom.yaml") };

/// A commented scenario that runs as it is. The platform is a built-in one or `custom`, and by default the library's.
pub fn starter(platform: Option<&str>, library: Option<&str>) -> Result<String, Diagnostics> {
    let library = library.map(|name| find_builtin(name, "library", LIBRARIES)).transpose()?;
    let own_platform = library.and_then(Builtin::platform);
    let name = platform.or(own_platform.as_deref()).unwrap_or(DEFAULT_PLATFORM);
    let platform = find_builtin(name, "platform", &[PLATFORMS, &[CUSTOM]].concat())?;
    if let Some((library, own)) = library.zip(own_platform.as_deref())
        && (platform == CUSTOM || has_homes(own)? != has_homes(platform.name)?)
    {
        let message = format!("`{}` is written for `{own}`, and does not work on `{}`", library.name, platform.name);
        return Err(Diagnostic::new(message).help("leave --platform out").into());
    }
    scenario(platform, library)
}

/// The built-in `what` of this name, in any spelling that a scenario accepts.
pub fn find_builtin(name: &str, what: &str, among: &[Builtin]) -> Result<Builtin, Diagnostic> {
    Builtin::among(among, name).ok_or_else(|| {
        Diagnostic::new(format!("there is no built-in {what} `{name}`")).suggest(name, among.iter().map(|b| b.name))
    })
}

fn has_homes(platform: &str) -> Result<bool, Diagnostics> {
    Ok(!Platform::load(platform, Arc::new(MemoryFiles::default()))?.device_types.is_empty())
}

fn scenario(platform: Builtin, library: Option<Builtin>) -> Result<String, Diagnostics> {
    let text = if platform == CUSTOM {
        CUSTOM.text.to_owned()
    } else if has_homes(platform.name)? {
        let integration = library.map_or("", |_| include_str!("../templates/home-library.yaml"));
        fill_line(include_str!("../templates/home.yaml"), "@INTEGRATION@", integration)
    } else {
        let by_hand = include_str!("../templates/game-saving.yaml");
        let saving = library.map_or(by_hand, |_| include_str!("../templates/game-library.yaml"));
        fill_line(include_str!("../templates/game.yaml"), "@SAVING@", saving)
    };
    Ok(text.replace("@PLATFORM@", platform.name).replace("@LIBRARY@", library.map_or("", |library| library.name)))
}

fn fill_line(template: &str, mark: &str, lines: &str) -> String {
    template.split_inclusive('\n').map(|line| if line.trim_end() == mark { lines } else { line }).collect()
}
