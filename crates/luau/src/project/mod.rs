//! A game's instances and scripts, read from a Rojo project, a place file or one script.

mod file_kinds;
mod place;
mod rojo;

use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;
use quotasim_scenario::{Diagnostic, Files};
use rbx_dom_weak::types::Variant;

use crate::reflection;
use crate::script::Script;

const MOST_INSTANCES: usize = 2_000_000;
const MOST_DEPTH: usize = 100;
const MOST_FILE_BYTES: u64 = 512 << 20;
const LEGACY_CONTEXT: u32 = 0;
const SERVER_CONTEXT: u32 = 1;

/// An instance's position in [`Project::instances`].
pub(crate) type InstanceId = usize;
const ROOT: InstanceId = 0;

#[derive(Debug, Default)]
pub(crate) struct Instance {
    pub(crate) class: String,
    pub(crate) name: String,
    pub(crate) parent: InstanceId,
    pub(crate) children: Vec<InstanceId>,
    pub(crate) properties: Vec<(&'static str, Property)>,
    pub(crate) script: Option<Script>,
}

#[derive(Debug)]
pub(crate) enum Property {
    Value(Variant),
    Instance(InstanceId),
}

impl Instance {
    pub(crate) fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().rfind(|(known, _)| *known == name).map(|(_, property)| property)
    }

    pub(crate) fn value(&self, name: &str) -> Option<&Variant> {
        if let Some(Property::Value(value)) = self.property(name) { Some(value) } else { None }
    }
}

/// The data model that each server starts with.
#[derive(Debug)]
pub struct Project {
    pub(crate) instances: Vec<Instance>,
    /// Every file that was read.
    pub(crate) files: Vec<PathBuf>,
}

impl Project {
    /// Reads a `.project.json` file or a folder that has `default.project.json`, a place file, or a script.
    pub fn read(path: &Path, files: &dyn Files) -> Result<Self, Diagnostic> {
        let root = Instance { class: "DataModel".into(), name: "Game".into(), ..Instance::default() };
        let folder = path.parent().unwrap_or(path).to_owned();
        let project = Self { instances: vec![root], files: Vec::new() };
        let mut reader = Reader { files, project, folder, visits: 0 };
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str().unwrap_or_default() {
            _ if !files.is_file(path).map_err(unreadable(path))? => {
                return Self::read(&path.join(rojo::DEFAULT_PROJECT), files);
            }
            "json" | "jsonc" => reader.add_game(path)?,
            "rbxl" | "rbxlx" => reader.add_place(path)?,
            "lua" | "luau" => {
                let service = reader.add(ROOT, "ServerScriptService", "ServerScriptService")?;
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                let script = reader.add(service, "Script", name.trim_end_matches(".server"))?;
                reader.attach_script(script, path)?;
            }
            _ => {
                let help = "name a Rojo `.project.json`, a `.rbxl` or `.rbxlx` place, or a `.luau` script";
                return Err(Diagnostic::new(format!("{} is not a game's project", path.display())).help(help));
            }
        }
        Ok(reader.project)
    }

    pub(crate) fn full_name(&self, id: InstanceId) -> String {
        let mut names: Vec<&str> = self.lineage(id).map(|id| self.instances[id].name.as_str()).collect();
        names.reverse();
        names.join(".")
    }

    /// An instance and its ancestors, without the root.
    fn lineage(&self, id: InstanceId) -> impl Iterator<Item = InstanceId> {
        std::iter::successors(Some(id), |&id| Some(self.instances[id].parent)).take_while(|&id| id != ROOT)
    }

    /// The scripts to start: those at or below the paths of `run`, or without any, all that a server would start.
    pub(crate) fn scripts_to_run(&self, run: &[String]) -> Result<Vec<InstanceId>, Diagnostic> {
        let below = |top: InstanceId| {
            let all = (0..self.instances.len()).filter(|&id| self.starts_by_itself(id));
            all.filter(move |&id| top == ROOT || self.lineage(id).any(|ancestor| ancestor == top))
        };
        let mut scripts: Vec<InstanceId> = if run.is_empty() { below(ROOT).collect() } else { Vec::new() };
        for path in run {
            let named = self.find(path)?;
            let is_script = matches!(self.instances[named].class.as_str(), "Script" | "ModuleScript");
            let found: Vec<_> = if is_script { vec![named] } else { below(named).collect() };
            if found.is_empty() {
                return Err(Diagnostic::new(format!("`{path}` is no server script, and holds none that is enabled")));
            }
            let new: Vec<_> = found.into_iter().filter(|id| !scripts.contains(id)).collect();
            scripts.extend(new);
        }
        if scripts.is_empty() {
            let help = "a server starts the enabled scripts in ServerScriptService and Workspace; name others in `run`";
            return Err(Diagnostic::new("the project has no server script to run").help(help));
        }
        Ok(scripts)
    }

    fn starts_by_itself(&self, id: InstanceId) -> bool {
        let script = &self.instances[id];
        let is_disabled =
            script.value("Disabled") == Some(&true.into()) || script.value("Enabled") == Some(&false.into());
        let is_in_server_container = || {
            let service = self.lineage(id).last().map(|service| self.instances[service].class.as_str());
            matches!(service, Some("ServerScriptService" | "Workspace"))
        };
        let context = if let Some(Variant::Enum(item)) = script.value("RunContext") { item.to_u32() } else { 0 };
        script.class == "Script"
            && !is_disabled
            && (context == SERVER_CONTEXT || (context == LEGACY_CONTEXT && is_in_server_container()))
    }

    /// Follows a dotted path. Names may hold dots themselves.
    fn find(&self, path: &str) -> Result<InstanceId, Diagnostic> {
        let (mut at, mut rest) = (ROOT, path.strip_prefix("game.").unwrap_or(path));
        while !rest.is_empty() {
            let children = self.instances[at].children.iter().map(|&id| (id, self.instances[id].name.as_str()));
            let steps = children.clone().filter_map(|(id, name)| {
                let after = rest.strip_prefix(name)?;
                Some((id, if after.is_empty() { after } else { after.strip_prefix('.')? }))
            });
            (at, rest) = steps.min_by_key(|(_, after)| after.len()).ok_or_else(|| {
                let name = rest.split('.').next().unwrap_or(rest);
                let error = Diagnostic::new(format!("the project has no `{path}` to run: `{name}` is not there"));
                error.suggest(name, children.map(|(_, name)| name))
            })?;
        }
        Ok(at)
    }
}

fn unreadable(path: &Path) -> impl Fn(std::io::Error) -> Diagnostic {
    move |error| Diagnostic::new(format!("cannot read {}: {error}", path.display()))
}

fn read_bytes(source: impl Read, path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    source.take(MOST_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable(path))?;
    if bytes.len() as u64 > MOST_FILE_BYTES {
        return Err(Diagnostic::new(format!("{} is larger than {} MiB", path.display(), MOST_FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

/// A text file, converted to UTF-8 if it starts with a byte order mark.
pub(crate) fn read_text(files: &dyn Files, path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = read_bytes(DecodeReaderBytes::new(files.open(path).map_err(unreadable(path))?), path)?;
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    Ok(bytes)
}

struct Reader<'a> {
    files: &'a dyn Files,
    project: Project,
    /// Scripts are named by their paths from here.
    folder: PathBuf,
    /// The files and folders looked at so far.
    visits: usize,
}

impl Reader<'_> {
    fn add(&mut self, parent: InstanceId, class: &str, name: &str) -> Result<InstanceId, Diagnostic> {
        let id = self.project.instances.len();
        if id > MOST_INSTANCES {
            return Err(Diagnostic::new(format!("the project has more than {MOST_INSTANCES} instances")));
        } else if self.project.lineage(parent).count() >= MOST_DEPTH {
            let help = "look for a project or a linked folder that contains itself";
            return Err(Diagnostic::new(format!("`{name}` is nested more than {MOST_DEPTH} deep")).help(help));
        }
        let instance = Instance { class: class.into(), name: name.into(), parent, ..Instance::default() };
        self.project.instances.push(instance);
        self.project.instances[parent].children.push(id);
        Ok(id)
    }

    fn set(&mut self, id: InstanceId, name: &str, value: Variant) {
        let instance = &mut self.project.instances[id];
        let name = reflection::property(&instance.class, name).map(|property| property.name);
        instance.properties.extend(name.map(|name| (name, Property::Value(value))));
    }

    fn text(&mut self, path: &Path) -> Result<Vec<u8>, Diagnostic> {
        self.project.files.push(path.to_owned());
        read_text(self.files, path)
    }

    fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.folder).unwrap_or(path).to_string_lossy().replace('\\', "/")
    }

    fn attach_script(&mut self, id: InstanceId, path: &Path) -> Result<(), Diagnostic> {
        self.project.instances[id].script = Some(Script::new(self.name_of(path), self.text(path)?));
        Ok(())
    }
}
