//! A platform's services, and what each of them decides for its calls.

use std::path::Path;

use quotasim_engine::model::{Call, CallId, Conflict};
use quotasim_engine::{Share, Span};

use super::{Builder, Platform};
use crate::names;
use crate::syntax::{At, FieldExt, Name, OnConflict, PlatformSpec, ServiceSpec, Sink, items, same_name};

#[derive(Clone, Debug)]
pub(crate) struct NamedService {
    pub(crate) name: String,
    pub(crate) spec: ServiceSpec,
}

/// The name of a main service that has none: its platform's, without folder or ending.
pub(crate) fn default_name(platform: Option<&str>) -> String {
    platform.and_then(|name| Path::new(name).file_stem()).map_or("main".into(), |stem| stem.to_string_lossy()).into()
}

pub(super) fn all(
    platform: &PlatformSpec,
    mut main: ServiceSpec,
    platform_name: Option<&str>,
    sink: &mut Sink,
) -> Vec<NamedService> {
    sink.refuse(main.data.at(), "the main service's `data` is a section of its own", "move it out of `service`");
    main.data.clone_from(&platform.data);
    let name = main.name.as_ref().map_or_else(|| default_name(platform_name), |name| name.to_string());
    let mut services = vec![NamedService { name, spec: main }];
    for (name, spec) in items(&platform.services) {
        sink.refuse(spec.name.at(), "a service under `services` is named by its key", "remove `name`");
        let is_called = |service: &At<Name>| same_name(service, name);
        if same_name(name, &services[0].name) {
            let error = name.at.error(format!("`{}` is the main service", name.value));
            sink.report(error.help("write its settings under `service`"));
        } else if name.at.is_own() && !items(&platform.calls).iter().flat_map(|(_, call)| &call.service).any(is_called)
        {
            let error = name.at.error(format!("no call belongs to a service named `{}`", name.value));
            let error = error.help(format!("write `service: {}` in a call", name.value));
            sink.report(error.suggest(name, names::keys(items(&platform.services)).filter(|other| *other != &***name)));
        }
        services.push(NamedService { name: name.to_string(), spec: spec.clone() });
    }
    services
}

pub(super) fn find<'a>(services: &'a [NamedService], name: &At<Name>, sink: &mut Sink) -> Option<&'a NamedService> {
    names::find(name, "service", services.iter().map(|service| &*service.name), sink).map(|index| &services[index])
}

/// The call with this name, or else all calls of the service with this name.
pub(super) fn calls_named(calls: &[(&str, &str)], name: &At<Name>, sink: &mut Sink) -> Vec<CallId> {
    let matching = |of_call: fn(&(&str, &str), &str) -> bool| -> Vec<CallId> {
        (0..calls.len()).filter(|index| of_call(&calls[*index], name)).map(CallId::from_index).collect()
    };
    let mut found = matching(|call, name| same_name(call.0, name));
    if found.is_empty() {
        found = matching(|call, name| same_name(call.1, name));
    }
    if found.is_empty() {
        names::find(name, "call", calls.iter().flat_map(|call| [call.0, call.1]), sink);
    }
    found
}

impl Builder<'_> {
    /// Each call's name, and its service's.
    pub(super) fn call_and_service_names(&self) -> Vec<(String, String)> {
        let service =
            |written: Option<&At<Name>>| written.map_or(self.services[0].name.clone(), |name| name.to_string());
        items(&self.spec.calls).iter().map(|(name, call)| (name.to_string(), service(call.service.as_ref()))).collect()
    }

    pub(super) fn apply_service(&mut self, call: &mut Call, service: &ServiceSpec, sink: &mut Sink) {
        if let Some(bound) = service.data.as_ref().and_then(|data| data.value.value.as_ref()) {
            let error = self.error(&bound.error.or_default("TooLarge".into()));
            call.max_size = bound.need(&bound.most, "most: 1MB", sink).map(|most| (most.value, error));
        }
        call.failure_rate = service.failure_rate.or_default(Share::NONE);
        call.failure_error = self.error(&service.failure_error.or_default("Failed".into()));
        call.cache_lifetime = service.cache.or_default(Span::ZERO);
        call.on_conflict = match service.on_conflict.or_default(OnConflict::Overwrite) {
            OnConflict::Overwrite => Conflict::Overwrite,
            OnConflict::Rerun => Conflict::Rerun,
            OnConflict::Fail => Conflict::Fail(self.error(&service.conflict_error.or_default("Conflict".into()))),
        };
    }
}

impl Platform {
    pub(crate) fn service_of(&self, call: CallId) -> &NamedService {
        let name = &self.service.calls[call.index()].service;
        self.services.iter().find(|service| service.name == *name).unwrap_or(&self.services[0])
    }

    /// What keeps the keys of a call's stores apart from those of other stores with the same name.
    pub(crate) fn family_of(&self, call: CallId) -> String {
        let (family, service) = (names::text(&self.call_spec(call).family), &self.service_of(call).name);
        if *service == self.services[0].name { family } else { format!("{service} {family}").trim_end().to_owned() }
    }

    /// The calls of the services with these names, or of the main service if there are no names.
    pub(crate) fn calls_of(&self, names: &[At<Name>], sink: &mut Sink) -> Vec<CallId> {
        let mut services: Vec<_> = names.iter().filter_map(|name| find(&self.services, name, sink)).collect();
        services.extend(self.services.first().filter(|_| names.is_empty()));
        let calls = (0..self.service.calls.len()).map(CallId::from_index);
        calls.filter(|&call| services.iter().any(|service| service.name == self.service_of(call).name)).collect()
    }
}
