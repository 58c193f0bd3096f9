//! Logs in JSON: one object for each call. Each dotted path in the objects is a column.

use rustc_hash::FxHashMap;

use super::options::LogOptions;
use crate::diagnostics::Parsed;
use crate::files::File;
use crate::table::errors::invalid;
use crate::table::header::Header;
use crate::table::json::Json;
use crate::table::record::Record;

/// Objects that are keyed by ids have paths without end. Past so many, only those that the scenario names are kept.
const MOST_COLUMNS: usize = 2_000;
/// A longer value is a body, which no field takes.
const LONGEST_VALUE: usize = 1 << 16;
/// The first columns of a HAR file. `size` is calculated from the others.
const HAR_COLUMNS: [&str; 9] = [
    "startedDateTime",
    "request.method",
    "request.url",
    "response.status",
    "request.bodySize",
    "response.content.size",
    "response.bodySize",
    "_fromCache",
    "size",
];
const HAR_URL: usize = 2;
const HAR_SIZES: [usize; 3] = [4, 5, 6];
const HAR_CACHE: usize = 7;
const HAR_SIZE: usize = 8;
pub(super) const HAR_TIME: &str = HAR_COLUMNS[0];

#[derive(Clone, Debug)]
pub(super) struct ObjectLayout {
    pub(super) header: Header,
    columns: FxHashMap<Box<str>, usize>,
    is_har: bool,
}

impl ObjectLayout {
    /// Reads the whole file, since a field such as `error` may first appear on its last line.
    pub(super) fn find(file: &File, is_har: bool, options: &LogOptions) -> Parsed<Self> {
        let mut names: Vec<String> = HAR_COLUMNS.iter().filter(|_| is_har).map(|name| (*name).to_owned()).collect();
        let mut columns: FxHashMap<Box<str>, usize> = names.iter().map(|name| name.as_str().into()).zip(0..).collect();
        let is_mapped =
            |path: &str| options.columns.iter().flat_map(|mapping| &mapping.columns).any(|name| name == path);
        let (mut objects, mut is_empty) = (Objects::open(file, is_har)?, true);
        while objects.has_next()? {
            is_empty = false;
            objects.json.flatten(|path, _| {
                if !columns.contains_key(path) && (names.len() < MOST_COLUMNS || is_mapped(path)) {
                    columns.insert(path.into(), names.len());
                    names.push(path.to_owned());
                }
            })?;
        }
        if is_empty {
            return Err(invalid("the file has no calls", "record it again"));
        }
        Ok(Self { header: Header::new(&names, 1), columns, is_har })
    }

    pub(super) fn open<'a>(&'a self, file: &'a File) -> Parsed<ObjectRows<'a>> {
        Ok(ObjectRows { objects: Objects::open(file, self.is_har)?, layout: self })
    }
}

/// Where the next object is.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    FirstLine,
    LaterLine,
    InList,
    InHarEntries,
}

struct Objects<'a> {
    json: Json<'a>,
    place: Place,
}

impl<'a> Objects<'a> {
    fn open(file: &'a File, is_har: bool) -> Parsed<Self> {
        let mut json = Json::open(file)?;
        if !is_har {
            return Ok(Self { json, place: Place::FirstLine });
        }
        for name in ["log", "entries"] {
            json.begin_object()?;
            let missing =
                || invalid("this HAR file has no `log.entries`", "for one object on each line, write `format: jsonl`");
            json.field(&[name])?.ok_or_else(missing)?;
        }
        json.begin_list()?;
        Ok(Self { json, place: Place::InHarEntries })
    }

    /// The objects may also be the items of lists.
    fn has_next(&mut self) -> Parsed<bool> {
        loop {
            match std::mem::replace(&mut self.place, Place::LaterLine) {
                place @ (Place::InList | Place::InHarEntries) if self.json.has_item()? => {
                    self.place = place;
                    return Ok(true);
                }
                Place::InHarEntries => return Ok(false),
                Place::InList | Place::LaterLine if !self.json.has_another()? => return Ok(false),
                _ if !self.json.is_at_list()? => return Ok(true),
                _ => {
                    self.json.begin_list()?;
                    self.place = Place::InList;
                }
            }
        }
    }
}

pub(super) struct ObjectRows<'a> {
    objects: Objects<'a>,
    layout: &'a ObjectLayout,
}

impl ObjectRows<'_> {
    /// It must not be called again after it has returned false.
    pub(super) fn read(&mut self, record: &mut Record) -> Parsed<bool> {
        let ObjectLayout { header, columns, is_har } = self.layout;
        while self.objects.has_next()? {
            record.reset(0, header.cells.len());
            record.line = self.objects.json.flatten(|path, text| {
                if let Some(&column) = columns.get(path) {
                    record.set(column, &text[..text.floor_char_boundary(LONGEST_VALUE)]);
                }
            })?;
            if !is_har || complete_har_entry(record) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Adds the size of both bodies. False if the browser sent nothing for this entry.
fn complete_har_entry(record: &mut Record) -> bool {
    // An unknown size is -1.
    let [sent, content, received] = HAR_SIZES.map(|column| record.cell(column).ok()?.parse::<u64>().ok());
    if let Some(size) = [sent, content.or(received)].into_iter().flatten().reduce(u64::saturating_add) {
        record.set(HAR_SIZE, &size.to_string());
    }
    let is_local = ["data:", "blob:"].iter().any(|scheme| record.text(HAR_URL).starts_with(scheme));
    !is_local && matches!(record.text(HAR_CACHE), "" | "false")
}
