//! Names as 64-bit digests of their spelling, so that no request builds a string.

use std::fmt::Write;

use crate::model::{Piece, Store, Template, Variable};

/// The digest of some text. Among ten million live keys, two share one about once in 400,000 runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Digest(pub(crate) u64);

impl Digest {
    pub(crate) const EMPTY: Self = Self(0x243f_6a88_85a3_08d3);

    /// Each step is a bijection, so texts that differ in one place never collide. The last word is left unmixed:
    /// keys that are numbered in turn then lie side by side in a table that goes by the lowest bits.
    #[inline]
    pub(crate) fn word(self, word: u64) -> Self {
        let mixed = (self.0 ^ (self.0 >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self((mixed ^ (mixed >> 32)).wrapping_add(word.wrapping_mul(1 << 57 | 1)))
    }

    pub(crate) fn text(self, text: &str) -> Self {
        text.bytes().fold(self, |digest, byte| digest.word(byte.into()))
    }

    /// Ends a name, with a mark that no text contains.
    pub(crate) fn end(self) -> Self {
        self.word(0x100)
    }

    /// The same as `text` of the number's decimal digits.
    fn number(self, number: u64) -> Self {
        let (mut digits, mut first, mut left) = ([0_u8; 20], 20, number);
        while left > 0 || first == digits.len() {
            first -= 1;
            (digits[first], left) = ((left % 10) as u8, left / 10);
        }
        digits[first..].iter().fold(self, |digest, digit| digest.word((b'0' + digit).into()))
    }

    #[inline]
    pub(crate) fn pieces(self, pieces: &[Piece], value: impl Fn(Variable) -> u64) -> Self {
        pieces.iter().fold(self, |digest, piece| match piece {
            Piece::Text(text) => digest.text(text),
            Piece::Variable(variable) => digest.number(value(*variable)),
        })
    }

    /// What the digests of all keys in a store begin from.
    pub(crate) fn of_store(store: &Store, value: impl Fn(Variable) -> u64) -> Self {
        Self::EMPTY.text(&store.family).end().pieces(&store.name.0, value).end()
    }
}

/// Overwrites `text` with the template's spelling.
pub(crate) fn spell(template: &Template, value: impl Fn(Variable) -> u64, text: &mut String) {
    text.clear();
    for piece in &template.0 {
        match piece {
            Piece::Text(part) => text.push_str(part),
            Piece::Variable(variable) => write!(text, "{}", value(*variable)).expect("a string takes any text"),
        }
    }
}
