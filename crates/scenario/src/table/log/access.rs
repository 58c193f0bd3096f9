//! A line of the common or the combined access log of nginx and Apache.

use crate::diagnostics::Parsed;
use crate::table::errors::invalid;
use crate::table::record::Record;

/// Apache can put the `host` first, and servers add further fields at the end, such as `X-Forwarded-For`.
pub(super) const COLUMNS: [&str; 14] = [
    "client",
    "user",
    "time",
    "method",
    "path",
    "status",
    "size",
    "host",
    "referer",
    "user_agent",
    "extra.1",
    "extra.2",
    "extra.3",
    "extra.4",
];

pub(super) fn parse(text: &str, line: u64, record: &mut Record) -> Parsed<()> {
    record.reset(line, COLUMNS.len());
    let fields = fields(text).ok_or_else(|| {
        let help = "a line starts as `192.0.2.1 - - [13/Nov/2026:10:30:40 +0000] \"GET / HTTP/1.1\" 200 512`; for another kind of file, set `format`";
        invalid("this is not a line of an access log", help)
    })?;
    for (column, text) in fields.take(COLUMNS.len()).enumerate().filter(|(_, text)| *text != "-") {
        record.set(column, text);
    }
    Ok(())
}

/// In the order of [`COLUMNS`].
fn fields(text: &str) -> Option<impl Iterator<Item = &str>> {
    let (callers, rest) = text.split_once(" [")?;
    let (time, rest) = rest.split_once("] ").filter(|(_, rest)| rest.starts_with('"'))?;
    let (first, callers) = callers.split_once(' ')?;
    let (second, callers) = callers.trim_start().split_once(' ')?;
    let (host, client, user) = match callers.split_once(' ') {
        // A proxy's list of addresses starts with the client's.
        _ if first.ends_with(',') => ("", first.trim_end_matches(','), callers.rsplit(' ').next()?),
        Some(("-", user)) if second != "-" => (first, second, user),
        _ => ("", first, callers),
    };
    let mut words = Words(rest);
    let (request, status, size) = (words.next()?, words.next()?, words.next()?);
    let size = if size == "-" { "0" } else { size };
    let (method, path) = request.split_once(' ').unwrap_or(("", request));
    let path = path.rsplit_once(" HTTP/").map_or(path, |(path, _)| path);
    Some([client, user, time, method, path, status, size, host].into_iter().chain(words))
}

/// Words, and texts in quotation marks. Within those, a backslash escapes the next character.
struct Words<'a>(&'a str);

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let text = Some(self.0.trim_ascii_start()).filter(|text| !text.is_empty())?;
        let (text, end) = match text.strip_prefix('"') {
            Some(quoted) => {
                let mut is_escaped = false;
                let closes = |byte: u8| {
                    let closes = byte == b'"' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    closes
                };
                (quoted, quoted.bytes().position(closes))
            }
            None => (text, text.find(' ')),
        };
        self.0 = end.map_or("", |end| &text[end + 1..]);
        Some(&text[..end.unwrap_or(text.len())])
    }
}
