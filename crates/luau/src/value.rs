//! A copy of a script's value, as a service keeps it.
//!
//! It is one flat run of bytes: a tag, and then a number's 8 bytes, or a length and the bytes, or a table's count, its
//! length in bytes and its items. Only the size of its JSON text matters to the services, so that text is seldom made.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};

/// A table that is nested deeper is taken to contain itself.
pub(crate) const MOST_DEPTH: usize = 200;

const NIL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const NUMBER: u8 = 3;
const TEXT: u8 = 4;
const BUFFER: u8 = 5;
const ARRAY: u8 = 6;
const MAP: u8 = 7;
const TABLE_HEADER: usize = 9;
/// What Roblox's JSON has around a buffer's Base64.
const BUFFER_WRAPPING: usize = r#"{"m":null,"t":"buffer","base64":""}"#.len();

#[derive(Clone, Debug, Default)]
pub(crate) struct Value(Rc<Vec<u8>>);

#[derive(Clone, Copy, Debug)]
pub(crate) enum View<'a> {
    Nil,
    Boolean(bool),
    Number(f64),
    /// Valid UTF-8.
    Text(&'a [u8]),
    Buffer(&'a [u8]),
    Array(Items<'a>),
    Map(Items<'a>),
}

/// An array's items, or a map's keys and values in turn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Items<'a> {
    pub(crate) count: usize,
    bytes: &'a [u8],
}

/// Why a value cannot be copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unstorable {
    /// Text that is not UTF-8, or a type that JSON has no form for.
    Content,
    KeyType,
    Cyclic,
    TooLarge,
}

#[derive(Default)]
pub(crate) struct Writer(Vec<u8>);

impl Writer {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn nil(&mut self) {
        self.0.push(NIL);
    }

    pub(crate) fn boolean(&mut self, boolean: bool) {
        self.0.push(if boolean { TRUE } else { FALSE });
    }

    pub(crate) fn number(&mut self, number: f64) {
        self.0.push(NUMBER);
        self.0.extend_from_slice(&number.to_le_bytes());
    }

    pub(crate) fn text(&mut self, text: &str) {
        self.counted(TEXT, text.as_bytes());
    }

    pub(crate) fn utf8(&mut self, bytes: &[u8]) -> Result<(), Unstorable> {
        let is_valid = bytes.is_ascii() || str::from_utf8(bytes).is_ok();
        is_valid.then(|| self.counted(TEXT, bytes)).ok_or(Unstorable::Content)
    }

    pub(crate) fn buffer(&mut self, bytes: &[u8]) {
        self.counted(BUFFER, bytes);
    }

    fn counted(&mut self, tag: u8, bytes: &[u8]) {
        self.0.push(tag);
        self.0.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
        self.0.extend_from_slice(bytes);
    }

    /// Begins a table. Returns what closing it takes.
    pub(crate) fn open(&mut self) -> usize {
        self.0.extend_from_slice(&[0; TABLE_HEADER]);
        self.0.len()
    }

    pub(crate) fn close_array(&mut self, start: usize, count: usize) {
        self.close(ARRAY, start, count);
    }

    pub(crate) fn close_map(&mut self, start: usize, count: usize) {
        self.close(MAP, start, count);
    }

    fn close(&mut self, tag: u8, start: usize, count: usize) {
        let length = (self.0.len() - start) as u32;
        self.0[start - TABLE_HEADER] = tag;
        self.0[start - 8..start - 4].copy_from_slice(&(count as u32).to_le_bytes());
        self.0[start - 4..start].copy_from_slice(&length.to_le_bytes());
    }

    fn view(&mut self, view: View<'_>) {
        match view {
            View::Nil => self.nil(),
            View::Boolean(boolean) => self.boolean(boolean),
            View::Number(number) => self.number(number),
            View::Text(bytes) => self.counted(TEXT, bytes),
            View::Buffer(bytes) => self.buffer(bytes),
            View::Array(items) | View::Map(items) => {
                let start = self.open();
                self.0.extend_from_slice(items.bytes);
                self.close(if matches!(view, View::Map(_)) { MAP } else { ARRAY }, start, items.count);
            }
        }
    }

    pub(crate) fn finish(self) -> Value {
        Value(Rc::new(self.0))
    }
}

impl Value {
    pub(crate) fn view(&self) -> View<'_> {
        read(&mut self.0.as_slice()).unwrap_or(View::Nil)
    }

    pub(crate) fn is_nil(&self) -> bool {
        matches!(self.view(), View::Nil)
    }

    pub(crate) fn array(items: impl IntoIterator<Item = Self>) -> Self {
        let mut writer = Writer::default();
        let start = writer.open();
        let count = items.into_iter().map(|item| writer.view(item.view())).count();
        writer.close_array(start, count);
        writer.finish()
    }

    pub(crate) fn map<'a>(entries: impl IntoIterator<Item = (&'a str, View<'a>)>) -> Self {
        let mut writer = Writer::default();
        let start = writer.open();
        let write = |(key, value)| {
            writer.text(key);
            writer.view(value);
        };
        let count = entries.into_iter().filter(|(_, value)| !matches!(value, View::Nil)).map(write).count();
        writer.close_map(start, count);
        writer.finish()
    }

    pub(crate) fn from_json(json: &serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::default(),
            Json::Bool(boolean) => View::Boolean(*boolean).into(),
            Json::Number(number) => View::Number(number.as_f64().unwrap_or_default()).into(),
            Json::String(text) => View::from(text.as_str()).into(),
            Json::Array(items) => Self::array(items.iter().map(Self::from_json)),
            Json::Object(entries) => {
                let values: Vec<_> = entries.values().map(Self::from_json).collect();
                Self::map(entries.keys().map(String::as_str).zip(values.iter().map(Self::view)))
            }
        }
    }
}

impl From<View<'_>> for Value {
    fn from(view: View<'_>) -> Self {
        let mut writer = Writer::default();
        writer.view(view);
        writer.finish()
    }
}

impl<'a> From<&'a str> for View<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.as_bytes())
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.view() == other.view()
    }
}

/// Takes one value off the front of `bytes`.
#[inline(always)]
fn read<'a>(bytes: &mut &'a [u8]) -> Option<View<'a>> {
    fn length(bytes: &mut &[u8]) -> Option<usize> {
        Some(u32::from_le_bytes(*bytes.split_off(..4)?.first_chunk()?) as usize)
    }
    fn counted<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
        let length = length(bytes)?;
        bytes.split_off(..length)
    }
    Some(match *bytes.split_off_first()? {
        FALSE => View::Boolean(false),
        TRUE => View::Boolean(true),
        NUMBER => View::Number(f64::from_le_bytes(*bytes.split_off(..8)?.first_chunk()?)),
        TEXT => View::Text(counted(bytes)?),
        BUFFER => View::Buffer(counted(bytes)?),
        ARRAY => View::Array(Items { count: length(bytes)?, bytes: counted(bytes)? }),
        MAP => View::Map(Items { count: length(bytes)?, bytes: counted(bytes)? }),
        _ => View::Nil,
    })
}

impl<'a> Items<'a> {
    pub(crate) fn iter(mut self) -> impl Iterator<Item = View<'a>> {
        std::iter::from_fn(move || read(&mut self.bytes))
    }

    pub(crate) fn pairs(mut self) -> impl Iterator<Item = (&'a [u8], View<'a>)> {
        std::iter::from_fn(move || match read(&mut self.bytes)? {
            View::Text(key) => Some((key, read(&mut self.bytes)?)),
            _ => None,
        })
    }
}

/// The order of a map's entries does not matter, and NaN equals itself.
impl PartialEq for View<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Nil, Self::Nil) => true,
            (Self::Boolean(a), Self::Boolean(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a == b || (a.is_nan() && b.is_nan()),
            (Self::Text(a), Self::Text(b)) | (Self::Buffer(a), Self::Buffer(b)) => a == b,
            (Self::Array(a), Self::Array(b)) => a.iter().eq(b.iter()),
            (Self::Map(a), Self::Map(b)) => BTreeMap::from_iter(a.pairs()) == BTreeMap::from_iter(b.pairs()),
            _ => false,
        }
    }
}

impl<'a> View<'a> {
    /// A map's value, or else nil.
    pub(crate) fn get(self, key: &str) -> Self {
        let Self::Map(entries) = self else { return Self::Nil };
        entries.pairs().find(|(name, _)| *name == key.as_bytes()).map_or(Self::Nil, |(_, value)| value)
    }

    pub(crate) fn number(self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub(crate) fn text(self) -> Option<&'a str> {
        if let Self::Text(bytes) = self { str::from_utf8(bytes).ok() } else { None }
    }

    pub(crate) fn is_true(self) -> bool {
        matches!(self, Self::Boolean(true))
    }

    /// The length of [`View::json`], without making it.
    pub(crate) fn json_size(self) -> usize {
        match self {
            Self::Nil | Self::Boolean(true) => 4,
            Self::Boolean(false) => 5,
            Self::Number(number) if number == f64::from(number as u32) => {
                (number as u32).checked_ilog10().unwrap_or(0) as usize + 1
            }
            Self::Number(_) => self.json(usize::MAX).len(),
            Self::Text(bytes) => {
                let escapes = bytes.iter().map(|byte| match byte {
                    b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 8 | 12 => 1,
                    ..32 => 5,
                    _ => 0,
                });
                bytes.len() + 2 + escapes.sum::<usize>()
            }
            Self::Buffer(bytes) => BUFFER_WRAPPING + bytes.len().div_ceil(3) * 4,
            // Each key and each value is followed by one mark, the last by the closing bracket.
            Self::Array(items) | Self::Map(items) => {
                1 + items.iter().map(|item| item.json_size() + 1).sum::<usize>().max(1)
            }
        }
    }

    /// Its JSON text, which may stop short once it has `most` bytes.
    pub(crate) fn json(self, most: usize) -> String {
        let mut text = String::new();
        self.write_json(&mut text, most);
        text
    }

    fn write_json(self, to: &mut String, most: usize) {
        let _ = match self {
            Self::Boolean(boolean) => write!(to, "{boolean}"),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e17 => write!(to, "{}", number as i64),
            Self::Number(number) => write!(to, "{}", serde_json::Value::from(number)),
            Self::Text(bytes) => write!(to, "{}", serde_json::Value::from(String::from_utf8_lossy(bytes))),
            Self::Buffer(bytes) => {
                write!(to, r#"{{"m":null,"t":"buffer","base64":"{}"}}"#, BASE64_STANDARD.encode(bytes))
            }
            Self::Nil => to.write_str("null"),
            Self::Array(items) | Self::Map(items) => {
                let is_map = matches!(self, Self::Map(_));
                to.push(if is_map { '{' } else { '[' });
                for (index, item) in items.iter().enumerate() {
                    if to.len() >= most {
                        return;
                    }
                    to.extend((index > 0).then_some(if is_map && index % 2 == 1 { ':' } else { ',' }));
                    item.write_json(to, most);
                }
                to.write_char(if is_map { '}' } else { ']' })
            }
        };
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_size_and_the_text_are_those_of_compact_json() {
        let samples = [
            json!(0),
            json!([10, 999, -5, 0.25, 4_294_967_296_u64, 1e300]),
            json!({"name": "a \"b\"\n\u{1}é", "items": [[], [true, false]], "deep": {"a": {"b": 1}}}),
        ];
        for sample in samples {
            let (value, text) = (Value::from_json(&sample), sample.to_string());
            assert_eq!(value.view().json(usize::MAX), text);
            assert_eq!(value.view().json_size(), text.len(), "{text}");
        }
    }

    #[test]
    fn maps_are_equal_in_any_order() {
        let map = |keys: [&str; 2]| Value::map(keys.map(|key| (key, View::from(key))));
        assert_eq!(map(["a", "b"]), map(["b", "a"]));
        assert_ne!(map(["a", "b"]), map(["a", "c"]));
    }
}
