//! Every colour of a chart, on a light page and on a dark one.

use crate::chart::Colour;

/// A colour's two forms, as `0xRRGGBB`. Charts are drawn in the light one, which must be unique to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Paint {
    pub(crate) light: u32,
    pub(crate) dark: u32,
}

const fn paint(light: u32, dark: u32) -> Paint {
    Paint { light, dark }
}

pub(super) const PAPER: Paint = paint(0xFFFFFF, 0x161B22);
pub(super) const INK: Paint = paint(0x1F2328, 0xE6EDF3);
pub(super) const SOFT_INK: Paint = paint(0x59636E, 0x9DA7B3);
pub(super) const MUTED: Paint = paint(0x98A1AB, 0x6E7885);
const PLAIN: Paint = paint(0x5F7C9C, 0x87A3C2);
pub(super) const GRID: Paint = paint(0xE6E9ED, 0x2A313B);
pub(super) const WASH: Paint = paint(0xF3F5F7, 0x1F252E);
pub(super) const PASS: Paint = paint(0x00795C, 0x3FC9A0);
pub(super) const FAIL: Paint = paint(0xD1361B, 0xFF7B5C);

/// Six of Okabe and Ito's colours, then four of Paul Tol's "muted" scheme.
const SERIES: [Paint; Colour::DISTINCT] = [
    paint(0x0072B2, 0x2F8FD6),
    paint(0xE69F00, 0xF0B030),
    paint(0x009E73, 0x14B386),
    paint(0xD55E00, 0xE8701A),
    paint(0xCC79A7, 0xDB8FBA),
    paint(0x56B4E9, 0x93D3F7),
    paint(0x332288, 0x8A7BE8),
    paint(0x882255, 0xB8477E),
    paint(0x999933, 0x8F8F2E),
    paint(0xDDCC77, 0xE8DDA0),
];

/// Hues that lie between those of the series. Neighbours at each end differ in lightness too.
const PARTIES: [Paint; Colour::PARTIES] = [
    paint(0x8E3FB5, 0xB678DB),
    paint(0x52C7C0, 0x6FDDD6),
    paint(0x7A4E2D, 0xA87850),
    paint(0xA5D24A, 0xB9E266),
    paint(0xF7A9C4, 0xFAC2D6),
    paint(0x14532D, 0x3E8A55),
    paint(0xB8B0F5, 0xCBC5FA),
];

/// From little to much. Only lightness changes, so it also reads in grey.
pub(super) const RAMP: [Paint; 6] = [
    paint(0xDCE9F6, 0x1D3552),
    paint(0xB4D0EC, 0x244C7A),
    paint(0x82B1DE, 0x2E66A3),
    paint(0x3F7DBF, 0x5A9BDB),
    paint(0x245A9C, 0x8FBFEE),
    paint(0x123769, 0xC9E1F9),
];

impl From<Colour> for Paint {
    fn from(colour: Colour) -> Self {
        match colour {
            Colour::Nth(index) => SERIES[index % SERIES.len()],
            Colour::Party(index) => PARTIES[index % PARTIES.len()],
            Colour::Plain => PLAIN,
            Colour::Pass => PASS,
            Colour::Fail => FAIL,
            Colour::Ink => INK,
            Colour::Muted => MUTED,
        }
    }
}

pub(crate) fn paints() -> impl Iterator<Item = Paint> {
    [PAPER, INK, SOFT_INK, MUTED, PLAIN, GRID, WASH, PASS, FAIL].into_iter().chain(SERIES).chain(PARTIES).chain(RAMP)
}
