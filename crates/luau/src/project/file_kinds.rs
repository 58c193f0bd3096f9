//! What Rojo makes of a file: by the end of its name, or by a project's `syncRules`.

use std::path::Path;

use glob::Pattern;
use serde_json::Value as Json;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileKind {
    /// With its class, and whether it runs wherever it is, unless the project decides that.
    Script(&'static str, Option<bool>),
    Project,
    JsonModel,
    JsonModule,
    /// A module in this format, which raises an error if it is required.
    UnreadModule(&'static str),
    Model,
    Text,
    Translations,
    Ignored,
}

const CLIENT_SCRIPT: FileKind = FileKind::Script("LocalScript", None);

/// Each kind's name in `syncRules`, and the ends of its files' names. The first end that fits counts.
const KINDS: [(&str, FileKind, &[&str]); 18] = [
    ("serverScript", FileKind::Script("Script", None), &[".server.luau", ".server.lua"]),
    ("legacyServerScript", FileKind::Script("Script", Some(false)), &[]),
    ("runContextServerScript", FileKind::Script("Script", Some(true)), &[]),
    ("clientScript", CLIENT_SCRIPT, &[".client.luau", ".client.lua"]),
    ("legacyClientScript", CLIENT_SCRIPT, &[]),
    ("runContextClientScript", CLIENT_SCRIPT, &[]),
    ("pluginScript", CLIENT_SCRIPT, &[".plugin.luau", ".plugin.lua"]),
    ("moduleScript", FileKind::Script("ModuleScript", None), &[".luau", ".lua"]),
    ("project", FileKind::Project, &[".project.json", ".project.jsonc"]),
    ("jsonModel", FileKind::JsonModel, &[".model.json", ".model.jsonc"]),
    ("ignore", FileKind::Ignored, &[".meta.json", ".meta.jsonc"]),
    ("json", FileKind::JsonModule, &[".json", ".jsonc"]),
    ("toml", FileKind::UnreadModule("TOML"), &[".toml"]),
    ("yaml", FileKind::UnreadModule("YAML"), &[".yaml", ".yml"]),
    ("rbxm", FileKind::Model, &[".rbxm"]),
    ("rbxmx", FileKind::Model, &[".rbxmx"]),
    ("text", FileKind::Text, &[".txt"]),
    ("csv", FileKind::Translations, &[".csv"]),
];

/// What a file becomes by default, and its instance's name.
pub(super) fn kind_of(path: &Path) -> Option<(FileKind, &str)> {
    let name = path.file_name()?.to_str()?;
    KINDS.iter().find_map(|(_, kind, ends)| Some((*kind, ends.iter().find_map(|end| name.strip_suffix(end))?)))
}

#[derive(Clone)]
pub(super) struct SyncRule {
    pattern: Pattern,
    exclude: Option<Pattern>,
    kind: FileKind,
    /// What is cut off a file's name; by default its extension.
    suffix: Option<String>,
}

impl SyncRule {
    pub(super) fn read(rule: &Json) -> Result<Self, String> {
        let glob = |text: &str| match text.contains('{') {
            true => Err(format!("`{text}` has alternatives in braces; write a rule for each")),
            false => Pattern::new(text).map_err(|error| format!("in `{text}`: {error}")),
        };
        let kind = KINDS.iter().find(|(name, ..)| rule["use"] == *name);
        Ok(Self {
            pattern: glob(rule["pattern"].as_str().ok_or("a rule needs a `pattern`")?)?,
            exclude: rule["exclude"].as_str().map(glob).transpose()?,
            kind: kind.ok_or_else(|| format!("`use` must be one of {}", KINDS.map(|(name, ..)| name).join(", ")))?.1,
            suffix: rule["suffix"].as_str().map(str::to_owned),
        })
    }

    /// As [`kind_of`], for a path from the project's folder.
    pub(super) fn apply<'p>(&self, path: &'p Path) -> Option<(FileKind, &'p str)> {
        let is_excluded = self.exclude.as_ref().is_some_and(|exclude| exclude.matches_path(path));
        let name = path.file_name()?.to_str().filter(|_| self.pattern.matches_path(path) && !is_excluded)?;
        let stem = match &self.suffix {
            Some(suffix) => name.strip_suffix(suffix).unwrap_or(name),
            None => path.file_stem()?.to_str()?,
        };
        Some((self.kind, stem))
    }
}
