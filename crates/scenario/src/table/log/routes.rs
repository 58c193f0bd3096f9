//! Patterns that say which call an HTTP request is.

use wildmatch::WildMatchPattern;

const METHODS: [&str; 9] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE"];

pub(super) fn is_method(word: &str) -> bool {
    METHODS.iter().any(|method| method.eq_ignore_ascii_case(word))
}

/// A pattern such as `POST /v1/items/{id}` or `api.example.com/*`, and its call.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// Empty for any.
    method: String,
    has_host: bool,
    has_query: bool,
    pattern: WildMatchPattern<'*', '\0'>,
    /// The slashes in a match, unless the pattern has a `*`.
    slashes: Option<usize>,
    /// `None` if such requests are left out.
    pub(super) call: Option<String>,
}

impl Route {
    pub fn new(pattern: &str, call: Option<String>) -> Self {
        let Request { method, target } = Request::new("", pattern.trim());
        let target = if target.is_empty() { "*" } else { target };
        let is_variable = |part: &str| part.starts_with(':') || (part.starts_with('{') && part.ends_with('}'));
        let parts: Vec<&str> = target.split('/').map(|part| if is_variable(part) { "*" } else { part }).collect();
        Self {
            method: method.to_owned(),
            has_host: !target.starts_with('/'),
            has_query: target.contains('?'),
            pattern: WildMatchPattern::new(&parts.join("/")),
            slashes: (!target.contains(['*', '?'])).then(|| parts.len() - 1),
            call,
        }
    }

    pub(super) fn matches(&self, request: Request<'_>) -> bool {
        let target = if self.has_query { request.target } else { request.without_query() };
        let target = if self.has_host { target } else { target.find('/').map_or("/", |path| &target[path..]) };
        (self.method.is_empty() || self.method.eq_ignore_ascii_case(request.method))
            && self.slashes.is_none_or(|slashes| slashes == target.matches('/').count())
            && self.pattern.matches(target)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) method: &'a str,
    /// A path, or a URL without its scheme.
    target: &'a str,
}

impl<'a> Request<'a> {
    /// The target may be a whole request line, as in `GET /items HTTP/1.1`.
    pub(super) fn new(method: &'a str, target: &'a str) -> Self {
        let (method, target) = match target.split_once(' ').unwrap_or((target, "")) {
            (first, rest) if is_method(first) => (first, rest.split(" HTTP/").next().unwrap_or(rest).trim_start()),
            _ => (method, target),
        };
        let scheme =
            target.split_once("://").filter(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphabetic()));
        Self { method, target: scheme.map_or(target, |(_, rest)| rest) }
    }

    pub(super) fn without_query(self) -> &'a str {
        self.target.split(['?', '#']).next().unwrap_or(self.target)
    }
}
