//! From the `replay` setting to a scanned log.

use std::sync::Arc;

use quotasim_engine::Span;

use super::Lowering;
use crate::diagnostics::Diagnostic;
use crate::files::File;
use crate::loader::Loader;
use crate::names;
use crate::syntax::{At, Either, FieldExt, Location, Many, Name, ReplaySpec, items, same_name};
use crate::table::{Field, LogFile, LogOptions, Mapping, Route};
use crate::units::nanoseconds_in;

/// A scanned log, and the setting that names it.
pub(super) struct ScannedLog<'a> {
    pub(super) file: Arc<LogFile>,
    pub(super) source: File,
    pub(super) at: Location,
    /// `None` for the short form.
    pub(super) spec: Option<&'a ReplaySpec>,
    pub(super) options: LogOptions,
    pub(super) speed: f64,
    /// The time over which a row's calls are spread.
    pub(super) interval: Span,
}

impl ScannedLog<'_> {
    pub(super) fn error(&self, line: u64, message: &str) -> Diagnostic {
        Diagnostic::new(message).at_line(line).in_file(&self.source, &self.at)
    }

    /// No call is played later than this.
    pub(super) fn last_call(&self) -> Span {
        let logged = self.file.span + Span(self.interval.0.saturating_sub(1));
        if self.speed == 1.0 { logged } else { Span((logged.0 as f64 / self.speed) as u64) }
    }

    /// The whole minutes that hold all its calls.
    pub(super) fn length(&self) -> Span {
        Span::from_secs((self.last_call().0 / Span::MINUTE.0 + 1) * 60)
    }
}

impl<'a> Lowering<'a> {
    /// Also sets the model's clock by the log.
    pub(super) fn scan_log(&mut self, files: &mut Loader<'_>) -> Option<ScannedLog<'a>> {
        let written = self.spec.replay.as_ref().filter(|_| self.platform_is_valid)?;
        let (name, spec) = match &written.value {
            Either::Short(file) => (written.with(file.clone()), None),
            Either::Long(spec) => (spec.need(&spec.file, "file: calls.csv", self.sink)?.clone(), Some(spec)),
        };
        let speed = spec.and_then(|spec| spec.speed.as_ref());
        if let Some(speed) = speed.filter(|speed| !(1e-3..=1e9).contains(&speed.value)) {
            let error = speed.at.error("`speed` must be from 0.001 to 1000000000");
            return self.sink.fail(error.help("2 plays the log twice as fast"));
        }
        let options = self.log_options(spec)?;
        let (file, errors) = self.sink.ok(files.log(&name, &options))?;
        let is_sound = errors.0.is_empty();
        errors.0.into_iter().for_each(|error| self.sink.report(error));
        let interval = spec.and_then(|spec| spec.interval.get()).or(file.interval);
        if file.has_counts && interval.is_none() && is_sound {
            let error =
                name.at.error("the log counts calls at one time only, so the time that they cover is not known");
            self.sink
                .report(error.help("give it, as in `replay: {file: FILE, interval: 1m}`; with 0s they come at once"));
        }
        let interval = interval.filter(|_| file.has_counts).unwrap_or_default();
        (self.logged_rows, self.model.clock) = (file.requests, file.clock);
        let (source, speed) = (files.file(&name), speed.map_or(1.0, |speed| speed.value));
        Some(ScannedLog { file, source, at: name.at, spec, options, speed, interval })
    }

    fn log_options(&mut self, spec: Option<&ReplaySpec>) -> Option<LogOptions> {
        let calls = items(&self.platform.spec.calls);
        let aliases = calls.iter().flat_map(|(_, call)| items(&call.aliases)).map(|alias| &*alias.value);
        let mut options = LogOptions {
            call: if let [(only, _)] = calls { Some(only.to_string()) } else { None },
            calls: self.platform.call_names().chain(aliases).map(str::to_owned).collect(),
            amounts: self.platform.service.amounts.clone(),
            ..LogOptions::default()
        };
        let Some(spec) = spec else { return Some(options) };
        let errors_before = self.sink.error_count;
        options.format = spec.format.get();
        options.columns = items(&spec.columns)
            .iter()
            .filter_map(|(field, columns)| self.mapping(field, columns, &options.amounts))
            .collect();
        options.time_unit = spec.time_unit.as_ref().and_then(|unit| {
            let error = || {
                unit.at.error(format!("`{}` is not a unit of time", unit.value)).help("write `s`, `ms`, `us` or `ns`")
            };
            self.sink.ok(nanoseconds_in(unit.trim_start_matches('1')).map(Span).ok_or_else(error))
        });
        for (pattern, call) in items(&spec.routes) {
            let is_skipped = same_name(call, "skip") && self.platform.call_id(call).is_none();
            let call = if is_skipped { None } else { self.known_call(&pattern.with(call.clone())) };
            options.routes.push(Route::new(pattern, call));
        }
        if let Some(call) = &spec.call {
            options.call = self.known_call(call);
        }
        (self.sink.error_count == errors_before && !spec.has_errors).then_some(options)
    }

    fn known_call(&mut self, name: &At<Name>) -> Option<String> {
        if self.platform.call_id(name).is_none() {
            names::find(name, "call", self.platform.call_names(), self.sink)?;
        }
        Some(name.to_string())
    }

    fn mapping(&mut self, field: &At<Name>, columns: &Many<Name>, amounts: &[String]) -> Option<Mapping> {
        let fields =
            || ["time"].into_iter().chain(Field::ALL.map(Field::name)).chain(amounts.iter().map(String::as_str));
        let Some(name) = fields().find(|name| same_name(name, field)) else {
            let error = field
                .at
                .error(format!("a log has no field named `{}`, and no limit counts such an amount", field.value));
            return self.sink.fail(
                match columns.first().filter(|column| fields().any(|name| same_name(name, column))) {
                    Some(ours) => error.help(format!("write our name first: `{}: {}`", ours.value, field.value)),
                    None => error.suggest(field, fields()),
                },
            );
        };
        let columns = columns.iter().filter(|column| !same_name(column, "none"));
        let columns: Vec<String> = columns.map(|column| column.to_string()).collect();
        let is_amount = amounts.iter().any(|amount| amount == name);
        if (columns.len() > 1 && !is_amount) || (columns.is_empty() && name == "time") {
            return self.sink.fail(
                field.at.error(format!("`{name}` takes one column")).help("only an amount can be a sum of columns"),
            );
        }
        Some(Mapping { field: name.to_owned(), columns })
    }
}
