//! From a platform's files, the chosen assumptions and a scenario's changes to the engine's service.

pub(crate) mod assumptions;
mod calls;
mod limits;
mod prices;
mod services;

use std::sync::Arc;

use quotasim_engine::model::{CallId, DeviceTypeId, ErrorId, ErrorKind, Service};
use rustc_hash::FxHashMap;

pub(crate) use self::assumptions::Dependency;
pub(crate) use self::limits::quota;
use self::services::NamedService;
pub(crate) use self::services::default_name as default_service_name;
use crate::bounds;
use crate::diagnostics::Diagnostics;
use crate::expand::layers::read_files;
use crate::facts::{Assumption, PlatformFacts, Setter, StorageLimit};
use crate::files::Files;
use crate::loader::{Cache, Loader};
use crate::names::{self, text};
use crate::syntax::{
    At, CallSpec, FieldExt, Layer, LimitSpec, Location, Name, Node, PlatformSpec, Read, ServiceSpec, SetterSpec, Sink,
    Source, StorageLimitSpec, items, same_name,
};
use crate::units::days;

/// A platform, without the people and workloads of a scenario.
#[derive(Clone, Debug)]
pub struct Platform {
    pub service: Service,
    pub facts: Arc<PlatformFacts>,
    pub assumptions: Vec<Assumption>,
    pub device_types: Vec<String>,
    /// All its layers as one tree.
    pub(crate) tree: Node,
    pub(crate) spec: PlatformSpec,
    /// The main service, and then the others.
    pub(crate) services: Vec<NamedService>,
    /// For each of the service's limits.
    pub(crate) limit_specs: Vec<LimitSpec>,
    /// For each assumption, what its choices change.
    pub(crate) dependencies: Vec<Vec<Dependency>>,
    /// By name or alias, in lower case.
    call_ids: FxHashMap<String, CallId>,
}

impl Platform {
    /// A built-in platform by its name, or a platform file by its path, under its default assumptions.
    pub fn load(name: &str, files: Arc<dyn Files>) -> Result<Self, Diagnostics> {
        let at = Location::new(&Source::new("platform", name.to_owned(), Layer::Override), 0..name.len());
        let mut files = Loader { cache: &Cache::new(files), read: Vec::new() };
        let mut sink = Sink::default();
        let nothing = Node::map(Vec::new(), &at);
        let platform = read_files(&[At { value: name.into(), at }], &mut files, &mut sink)
            .and_then(|layers| layers.build(&nothing, &mut sink));
        sink.finish(platform)
    }

    pub(crate) fn call_id(&self, name: &str) -> Option<CallId> {
        self.call_ids.get(&name.to_ascii_lowercase()).copied()
    }

    pub(crate) fn call_spec(&self, call: CallId) -> &CallSpec {
        &items(&self.spec.calls)[call.index()].1
    }

    pub(crate) fn call_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.service.calls.iter().map(|call| call.name.as_str())
    }

    pub(crate) fn from_tree(tree: Node, mut facts: PlatformFacts, sink: &mut Sink) -> Option<Self> {
        let spec = PlatformSpec::read(&tree, sink)?;
        facts.setter = spec.setter.as_ref().and_then(|setter| read_setter(setter, sink));
        facts.storage = spec.storage_limit.as_ref().and_then(|limit| read_storage_limit(limit, sink));
        for (key, error) in items(&spec.errors) {
            facts.error_colours.extend(error.colour.get().map(|colour| (key.to_string(), colour.0 as usize - 1)));
        }
        let settings = spec.service.get().or_else(|| ServiceSpec::read(&Node::map(Vec::new(), &tree.at), sink))?;
        let services = services::all(&spec, settings, facts.name.as_deref(), sink);
        let mut builder = Builder {
            spec: &spec,
            services: &services,
            service: Service::default(),
            device_types: items(&spec.device_types).iter().map(|name| name.to_string()).collect(),
            limit_specs: Vec::new(),
            facts,
        };
        builder.add_limits(sink);
        builder.add_calls(sink);
        builder.add_prices(sink);
        let Builder { service, device_types, limit_specs, facts, .. } = builder;
        let mut call_ids = FxHashMap::default();
        for (index, (name, call)) in items(&spec.calls).iter().enumerate() {
            call_ids.insert(name.to_ascii_lowercase(), CallId::from_index(index));
            for alias in items(&call.aliases) {
                call_ids.entry(alias.to_ascii_lowercase()).or_insert(CallId::from_index(index));
            }
        }
        let (facts, assumptions, dependencies) = (Arc::new(facts), Vec::new(), Vec::new());
        Some(Self {
            service,
            facts,
            assumptions,
            device_types,
            tree,
            spec,
            services,
            limit_specs,
            dependencies,
            call_ids,
        })
    }
}

struct Builder<'a> {
    spec: &'a PlatformSpec,
    services: &'a [NamedService],
    service: Service,
    device_types: Vec<String>,
    limit_specs: Vec<LimitSpec>,
    facts: PlatformFacts,
}

impl Builder<'_> {
    /// Only errors that can happen are listed, so that no threshold passes on one that is never counted.
    fn error(&mut self, key: &str) -> ErrorId {
        let known = self.service.errors.iter().position(|error| same_name(&error.key, key));
        ErrorId::from_index(known.unwrap_or_else(|| {
            let spec = items(&self.spec.errors).iter().find(|(name, _)| same_name(name, key)).map(|(_, error)| error);
            self.service.errors.push(ErrorKind {
                key: key.to_owned(),
                label: spec.map(|error| text(&error.label)).unwrap_or_default(),
                aliases: spec.iter().flat_map(|error| items(&error.aliases)).map(|alias| alias.to_string()).collect(),
            });
            self.service.errors.len() - 1
        }))
    }
}

/// A platform that lists no device types accepts any name, which is then added to `types`.
pub(super) fn device_type(
    spec: &PlatformSpec,
    types: &mut Vec<String>,
    name: &At<Name>,
    sink: &mut Sink,
) -> Option<DeviceTypeId> {
    let is_open = spec.device_types.is_none() && types.len() < bounds::KINDS;
    if is_open && names::position(name, types.iter().map(String::as_str)).is_none() {
        types.push(name.to_string());
    }
    names::find(name, "device type", types.iter().map(String::as_str), sink).map(DeviceTypeId::from_index)
}

fn read_setter(spec: &SetterSpec, sink: &mut Sink) -> Option<Setter> {
    let function = spec.need(&spec.function, "function: setLimit", sink)?.to_string();
    let range = |ends: &Option<At<[f64; 2]>>| ends.get().map_or(0.0..=f64::MAX, |[low, high]| low..=high);
    Some(Setter {
        code: spec.code.or_default(format!("{function}({{name}}, {{base}}, {{per_user}})").into()).to_string(),
        level: spec.need(&spec.level, "level: server", sink)?.to_string(),
        base: range(&spec.base),
        per_user: range(&spec.per_user),
        narrower: items(&spec.narrower)
            .iter()
            .map(|(name, own)| {
                (
                    name.to_string(),
                    [
                        range(&own.base.clone().or(spec.base.clone())),
                        range(&own.per_user.clone().or(spec.per_user.clone())),
                    ],
                )
            })
            .collect(),
        function,
    })
}

fn read_storage_limit(spec: &StorageLimitSpec, sink: &mut Sink) -> Option<StorageLimit> {
    Some(StorageLimit {
        base: spec.need(&spec.base, "base: 1GB", sink)?.0,
        per_user: spec.per_user.get().map_or(0.0, |size| size.0),
        deleted_store_days: spec.deleted_stores_count_for.get().map_or(0.0, days),
        source: text(&spec.source),
        date: text(&spec.date),
    })
}
