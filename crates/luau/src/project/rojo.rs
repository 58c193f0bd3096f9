//! Rojo's project format: a tree in JSON whose nodes may stand for files and folders.

use std::path::{Path, PathBuf};

use quotasim_scenario::Diagnostic;
use rbx_dom_weak::types::{Attributes, Enum, Tags, Variant, VariantType, Vector3};
use rbx_reflection::DataType;
use serde_json::Value as Json;

use super::file_kinds::{FileKind, SyncRule, kind_of};
use super::{InstanceId, MOST_DEPTH, MOST_INSTANCES, Property, ROOT, Reader, SERVER_CONTEXT, unreadable};
use crate::reflection;
use crate::script::Script;

pub(super) const DEFAULT_PROJECT: &str = "default.project.json";

/// The project file that is being read.
#[derive(Clone)]
struct Scope {
    file: PathBuf,
    /// Each with the folder that it is relative to.
    ignored: Vec<(PathBuf, glob::Pattern)>,
    sync_rules: Vec<SyncRule>,
    /// Whether its scripts run wherever they are.
    has_server_context: bool,
    nesting: usize,
}

impl Scope {
    fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    fn error(&self, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(format!("{}: {message}", self.file.display()))
    }

    /// What a file becomes, and its instance's name. The project's own rules come first.
    fn kind_of<'p>(&self, path: &'p Path) -> Option<(FileKind, &'p str)> {
        let relative = path.strip_prefix(self.folder()).ok();
        self.sync_rules.iter().find_map(|rule| rule.apply(relative?)).or_else(|| kind_of(path))
    }

    fn ignores(&self, path: &Path) -> bool {
        let matches = |(folder, pattern): &(PathBuf, glob::Pattern)| {
            path.strip_prefix(folder).is_ok_and(|relative| pattern.matches_path(relative))
        };
        self.ignored.iter().any(matches)
    }
}

/// A field of a model, in which the first letter may be a capital.
fn field<'j>(json: &'j Json, name: &str) -> &'j Json {
    let mut entries = json.as_object().into_iter().flatten();
    entries.find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or(&Json::Null, |(_, value)| value)
}

impl Reader<'_> {
    pub(super) fn add_game(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let (project, scope) = self.open_project(path, None)?;
        if project["tree"]["$className"] != "DataModel" {
            let help = "name the project of a whole place, whose tree has `\"$className\": \"DataModel\"`";
            return Err(scope.error("this project describes a model or a library, not a game").help(help));
        }
        self.add_children(&project["tree"], ROOT, &scope)
    }

    fn json(&mut self, path: &Path) -> Result<Json, Diagnostic> {
        let text = self.text(path)?;
        jsonc_parser::parse_to_serde_value(&String::from_utf8_lossy(&text), &Default::default())
            .map_err(|error| Diagnostic::new(format!("{}:{}: {}", path.display(), error.line_display(), error.kind())))
    }

    fn open_project(&mut self, path: &Path, outer: Option<&Scope>) -> Result<(Json, Scope), Diagnostic> {
        let project = self.json(path)?;
        let mut scope = Scope {
            file: path.to_owned(),
            ignored: outer.map(|outer| outer.ignored.clone()).unwrap_or_default(),
            sync_rules: Vec::new(),
            has_server_context: (project["emitLegacyScripts"].as_bool().map(|is_legacy| !is_legacy))
                .unwrap_or(outer.is_some_and(|outer| outer.has_server_context)),
            nesting: outer.map_or(0, |outer| outer.nesting + 1),
        };
        if !project["tree"].is_object() {
            return Err(scope.error("this is not a Rojo project, because it has no `tree`"));
        } else if scope.nesting > MOST_DEPTH {
            return Err(scope.error("this project contains itself"));
        }
        for rule in project["syncRules"].as_array().into_iter().flatten() {
            scope
                .sync_rules
                .push(SyncRule::read(rule).map_err(|problem| scope.error(format!("in `syncRules`: {problem}")))?);
        }
        for glob in project["globIgnorePaths"].as_array().into_iter().flatten().filter_map(Json::as_str) {
            let pattern = glob::Pattern::new(glob).map_err(|error| scope.error(format!("in `{glob}`: {error}")))?;
            scope.ignored.push((scope.folder().to_owned(), pattern));
        }
        Ok((project, scope))
    }

    fn add_children(&mut self, node: &Json, id: InstanceId, scope: &Scope) -> Result<(), Diagnostic> {
        for (name, child) in node.as_object().into_iter().flatten().filter(|(name, _)| !name.starts_with('$')) {
            self.add_node(child, id, name, scope)?;
        }
        Ok(())
    }

    fn add_node(
        &mut self,
        node: &Json,
        parent: InstanceId,
        name: &str,
        scope: &Scope,
    ) -> Result<Option<InstanceId>, Diagnostic> {
        let is_named_by_class = parent == ROOT || name.starts_with("Starter") || name == "Terrain";
        let inferred = reflection::class(name).filter(|_| is_named_by_class).map(|class| class.name);
        let class = node["$className"].as_str().or(inferred);
        let (required, optional) = (node["$path"].as_str(), node["$path"]["optional"].as_str());
        let path = required.or(optional).map(|path| scope.folder().join(path.replace('\\', "/")));
        let from_path = match path.as_deref().map(|path| (path, self.files.is_file(path))) {
            Some((path, Ok(_))) => self.add_path(path, parent, Some(name), scope)?,
            Some((path, Err(error))) if required.is_some() => {
                let help = "install the project's packages first, as with `wally install`, or correct its `$path`";
                return Err(scope.error(format!("cannot read {} for `{name}`: {error}", path.display())).help(help));
            }
            _ => None,
        };
        let id = match (from_path, class) {
            (Some(id), _) => id,
            (None, Some(class)) => self.add(parent, class, name)?,
            (None, None) if path.is_some() => return Ok(None),
            (None, None) => return Err(scope.error(format!("`{name}` needs a `$className` or a `$path`"))),
        };
        self.reclassify(id, class);
        self.add_properties(id, &node["$properties"], &node["$attributes"]);
        self.add_children(node, id, scope).map(|()| Some(id))
    }

    /// Only a folder can take another class.
    fn reclassify(&mut self, id: InstanceId, class: Option<&str>) {
        let instance = &mut self.project.instances[id];
        if let Some(class) = class.filter(|_| instance.class == "Folder") {
            instance.class = class.to_owned();
        }
    }

    fn add_path(
        &mut self,
        path: &Path,
        parent: InstanceId,
        name: Option<&str>,
        scope: &Scope,
    ) -> Result<Option<InstanceId>, Diagnostic> {
        self.visits += 1;
        if self.visits > MOST_INSTANCES {
            return Err(scope.error(format!("the project has more than {MOST_INSTANCES} files")));
        }
        if self.files.is_file(path).map_err(unreadable(path))? {
            let Some((kind, stem)) = scope.kind_of(path) else { return Ok(None) };
            let id = self.add_file(path, kind, parent, name.unwrap_or(stem), scope)?;
            return self.add_metadata(id, &path.with_file_name(format!("{stem}.meta.json")));
        }
        let entries = self.files.list(path).map_err(unreadable(path))?;
        let own_name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_init = |entry: &&PathBuf| matches!(kind_of(entry), Some((FileKind::Script(..), "init")));
        if let Some(file) = entries.iter().find(|entry| kind_of(entry) == Some((FileKind::Project, "default"))) {
            let (project, scope) = self.open_project(file, Some(scope))?;
            let name = name.or(project["name"].as_str()).unwrap_or(&own_name);
            return self.add_node(&project["tree"], parent, name, &scope);
        }
        let name = name.unwrap_or(&own_name);
        let id = match entries.iter().find(is_init).and_then(|init| Some((init, kind_of(init)?.0))) {
            Some((init, kind)) => self.add_file(init, kind, parent, name, scope)?,
            None => Some(self.add(parent, "Folder", name)?),
        };
        for (entry, id) in
            entries.iter().filter(|entry| !is_init(entry) && !scope.ignores(entry)).zip(id.into_iter().cycle())
        {
            if entry.file_name().is_none_or(|name| name != ".git") {
                self.add_path(entry, id, None, scope)?;
            }
        }
        self.add_metadata(id, &path.join("init.meta.json"))
    }

    fn add_file(
        &mut self,
        path: &Path,
        kind: FileKind,
        parent: InstanceId,
        name: &str,
        scope: &Scope,
    ) -> Result<Option<InstanceId>, Diagnostic> {
        let id = match kind {
            FileKind::Ignored => return Ok(None),
            FileKind::Project => {
                let (project, scope) = self.open_project(path, Some(scope))?;
                return self.add_node(&project["tree"], parent, name, &scope);
            }
            FileKind::Model => self.add_model(path, parent, name)?,
            FileKind::JsonModel => match self.json(path)? {
                Json::Null => return Ok(None),
                model => self.add_json_model(&model, parent, name, path)?,
            },
            FileKind::Translations => self.add(parent, "LocalizationTable", name)?,
            FileKind::Text => {
                let (id, text) = (self.add(parent, "StringValue", name)?, self.text(path)?);
                self.set(id, "Value", String::from_utf8_lossy(&text).as_ref().into());
                id
            }
            FileKind::JsonModule => {
                let (id, json) = (self.add(parent, "ModuleScript", name)?, self.json(path)?.to_string());
                // With `=` escaped, the text cannot close the long string.
                let source = format!("return game.HttpService:JSONDecode([=[{} ]=])", json.replace('=', "\\u003d"));
                self.project.instances[id].script = Some(Script::new(self.name_of(path), source.into_bytes()));
                id
            }
            // Such files are common in packages, and seldom required.
            FileKind::UnreadModule(format) => {
                let id = self.add(parent, "ModuleScript", name)?;
                let source = format!(
                    "error('{format} modules are not supported: run `rojo build -o game.rbxl`, and name that file as the project')"
                );
                self.project.instances[id].script = Some(Script::new(self.name_of(path), source.into_bytes()));
                id
            }
            FileKind::Script(class, has_server_context) => {
                let id = self.add(parent, class, name)?;
                self.attach_script(id, path)?;
                if has_server_context.unwrap_or(scope.has_server_context) {
                    self.set(id, "RunContext", Enum::from_u32(SERVER_CONTEXT).into());
                }
                id
            }
        };
        Ok(Some(id))
    }

    fn add_json_model(
        &mut self,
        model: &Json,
        parent: InstanceId,
        name: &str,
        path: &Path,
    ) -> Result<InstanceId, Diagnostic> {
        let no_class = || Diagnostic::new(format!("{}: `{name}` needs a `className`", path.display()));
        let id = self.add(parent, field(model, "className").as_str().ok_or_else(no_class)?, name)?;
        self.add_properties(id, field(model, "properties"), field(model, "attributes"));
        for child in field(model, "children").as_array().into_iter().flatten() {
            let name = field(child, "name").as_str().or(field(child, "className").as_str());
            self.add_json_model(child, id, name.unwrap_or_default(), path)?;
        }
        Ok(id)
    }

    fn add_metadata(&mut self, id: Option<InstanceId>, path: &Path) -> Result<Option<InstanceId>, Diagnostic> {
        if let Some(id) = id.filter(|_| self.files.is_file(path).unwrap_or(false)) {
            let metadata = self.json(path)?;
            self.reclassify(id, metadata["className"].as_str());
            self.add_properties(id, &metadata["properties"], &metadata["attributes"]);
        }
        Ok(id)
    }

    fn add_properties(&mut self, id: InstanceId, properties: &Json, attributes: &Json) {
        let (mut all_attributes, mut own) = (Attributes::new(), Vec::new());
        for (name, json) in [attributes, &properties["Attributes"]].into_iter().filter_map(Json::as_object).flatten() {
            all_attributes.extend(variant(json, None).map(|value| (name.clone(), value)));
        }
        own.extend((!all_attributes.is_empty()).then(|| ("Attributes", all_attributes.into())));
        for (name, json) in properties.as_object().into_iter().flatten() {
            let property = reflection::property(&self.project.instances[id].class, name);
            match (name.as_str(), json) {
                ("Source", Json::String(source)) => {
                    let script = Script::new(self.project.full_name(id), source.clone().into_bytes());
                    self.project.instances[id].script = Some(script);
                }
                ("Tags", Json::Array(tags)) => {
                    let tags: Vec<String> = tags.iter().filter_map(Json::as_str).map(str::to_owned).collect();
                    own.push(("Tags", Tags::from(tags).into()));
                }
                _ => own.extend(property.and_then(|known| Some((known.name, variant(json, Some(&known.data_type))?)))),
            }
        }
        self.project.instances[id]
            .properties
            .extend(own.into_iter().map(|(name, value)| (name, Property::Value(value))));
    }
}

/// A value written plainly, or with its type as in `{"Int64": 5}`. `None` for the types that are inert.
fn variant(json: &Json, data_type: Option<&DataType<'_>>) -> Option<Variant> {
    Some(match (json, data_type) {
        (Json::String(item), Some(DataType::Enum(name))) => {
            Enum::from_u32(*reflection::database().enums.get(name)?.items.get(item.as_str())?).into()
        }
        (Json::Array(parts), Some(DataType::Value(VariantType::Vector3))) => {
            let part = |index: usize| Some(parts.get(index)?.as_f64()? as f32);
            Vector3::new(part(0)?, part(1)?, part(2)?).into()
        }
        (Json::Bool(boolean), _) => (*boolean).into(),
        (Json::Number(number), _) => number.as_f64()?.into(),
        (Json::String(text), _) => text.as_str().into(),
        _ => serde_json::from_value(json.clone()).ok()?,
    })
}
