//! Measuring text, so that it can be wrapped and shortened to fit.
//!
//! Widths are those of the embedded DejaVu Sans. It is wider than the fonts that browsers use, so text fits there too.

use crate::printable;

/// For the regular and the bold face: each code point in order, and its advance in font units.
static ADVANCES: [&[(u32, u16)]; 2] = include!(concat!(env!("OUT_DIR"), "/advances.rs"));

/// A size in pixels, and a weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Font {
    pub(super) size: f64,
    pub(super) bold: bool,
}

pub(super) const TITLE: Font = Font { size: 16.0, bold: true };
pub(super) const HEADING: Font = Font { size: 12.0, bold: true };
pub(super) const BODY: Font = Font { size: 12.0, bold: false };
pub(super) const SMALL: Font = Font { size: 11.0, bold: false };

impl Font {
    /// From one line to the next.
    pub(super) fn line(self) -> f64 {
        (self.size * 1.4).round()
    }

    pub(super) fn width(self, text: &str) -> f64 {
        text.chars().map(|character| self.advance(character)).sum()
    }

    pub(super) fn widest(self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
        texts.into_iter().map(|text| self.width(&printable(text.as_ref()))).fold(0.0, f64::max)
    }

    fn advance(self, character: char) -> f64 {
        const UNITS_PER_EM: f64 = 2048.0;
        let advances = ADVANCES[usize::from(self.bold)];
        match advances.binary_search_by_key(&character.into(), |&(code_point, _)| code_point) {
            // What DejaVu lacks is mostly Chinese, Japanese or Korean, whose characters are square.
            Err(_) => self.size * 1.02,
            Ok(index) => f64::from(advances[index].1) / UNITS_PER_EM * self.size,
        }
    }

    /// How many bytes of these characters fit.
    fn fitting(self, characters: impl Iterator<Item = char>, mut room: f64) -> usize {
        let fits = |character: &char| {
            room -= self.advance(*character);
            room >= -0.01
        };
        characters.take_while(fits).map(char::len_utf8).sum()
    }

    /// The text on one line. A long one loses its middle, since names often differ only at their ends.
    pub(super) fn shorten(self, text: &str, room: f64) -> String {
        let text = printable(text);
        if self.width(&text) <= room + 0.01 {
            return text;
        }
        let half = (room - self.advance('…')) / 2.0;
        let (head, tail) = (self.fitting(text.chars(), half), self.fitting(text.chars().rev(), half));
        format!("{}…{}", &text[..head], &text[text.len() - tail..])
    }

    /// The text on at most so many lines, broken after spaces or punctuation where it can be.
    pub(super) fn wrap(self, text: &str, room: f64, most: usize) -> Vec<String> {
        let text = printable(text);
        let (mut lines, mut rest) = (Vec::new(), text.trim());
        while !rest.is_empty() {
            let end = self.fitting(rest.chars(), room);
            if end == rest.len() || end == 0 || lines.len() + 1 >= most {
                lines.push(self.shorten(rest, room));
                break;
            }
            let after = |marks: &[char]| rest[..end].rfind(marks).map(|at| at + 1).filter(|at| *at > end / 3);
            let cut = if rest[end..].starts_with(' ') { Some(end) } else { after(&[' ']) };
            let (line, after) = rest.split_at(cut.or_else(|| after(&['/', '.', '-', '_'])).unwrap_or(end));
            lines.push(line.trim_end().to_owned());
            rest = after.trim_start();
        }
        lines
    }
}
