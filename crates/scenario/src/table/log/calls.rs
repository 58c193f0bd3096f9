//! Which call a row makes.

use rustc_hash::FxHashSet;

use super::columns::{Columns, Field};
use super::options::LogOptions;
use super::routes::{Request, is_method};
use crate::diagnostics::{Diagnostic, Parsed};
use crate::table::errors::{invalid, quoted};
use crate::table::header::Header;
use crate::table::record::Record;

#[derive(Debug)]
pub(super) struct CallRules {
    options: LogOptions,
    /// The platform's calls in lower case.
    known: FxHashSet<String>,
}

impl CallRules {
    pub(super) fn new(options: &LogOptions, columns: &Columns, header: &Header) -> Parsed<Self> {
        let has_column = [Field::Call, Field::Method, Field::Path].iter().any(|&field| columns.column(field).is_some());
        if !has_column && (options.call.is_none() || !options.routes.is_empty()) {
            let help = "name it, as in `columns: {call: NAME}`, or give all rows one call, as in `call: NAME`";
            return Err(header.lacks("column of calls, methods or paths").help(help));
        }
        Ok(Self {
            options: options.clone(),
            known: options.calls.iter().map(|call| call.to_ascii_lowercase()).collect(),
        })
    }

    /// The call's name, or `None` for a row that a route leaves out.
    pub(super) fn call<'a>(&'a self, columns: &Columns, record: &'a Record) -> Parsed<Option<&'a str>> {
        let LogOptions { routes, call: default, calls, .. } = &self.options;
        let named = columns.cell(record, Field::Call)?;
        if !named.is_empty() && routes.is_empty() {
            return Ok(Some(named));
        }
        let (method, path) = (columns.cell(record, Field::Method)?, columns.cell(record, Field::Path)?);
        let target = [path, named, method].into_iter().find(|text| !text.is_empty()).unwrap_or_default();
        let request = Request::new(method, target);
        if let Some(route) = routes.iter().find(|route| route.matches(request)) {
            return Ok(route.call.as_deref());
        }
        // A column named `method` or `endpoint` may hold the names of calls.
        let method =
            Some(request.method).filter(|method| !is_method(method) || (routes.is_empty() && default.is_none()));
        let is_call = |name: &&str| self.known.contains(&name.to_ascii_lowercase());
        let call =
            Some(named).filter(|name| !name.is_empty()).or_else(|| method.into_iter().chain([path]).find(is_call));
        call.or(default.as_deref()).map(Some).ok_or_else(|| {
            let shown = format!("{} {}", request.method, request.without_query());
            if target.is_empty() {
                invalid("the row has no call", "write one of the platform's calls, or give a default, as in `call: NAME`")
            } else if is_method(request.method) || target.contains('/') {
                let help = "add a pattern, as in `routes: {GET /items/*: NAME}`, with `skip` as NAME to leave such rows out; or a default, as in `call: NAME`";
                invalid(format!("no route gives the call of {}", quoted(shown.trim())), help)
            } else {
                let name = if request.method.is_empty() { target } else { request.method };
                Diagnostic::new(format!("there is no call named {}", quoted(name))).suggest(name, calls.iter().map(String::as_str))
            }
        })
    }
}
