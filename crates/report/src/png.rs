//! Charts as PNG files.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use ab_glyph::{Font as _, FontRef};
use rayon::prelude::*;
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::fontdb::{Database, Style};
use resvg::usvg::{Font, FontData, FontKey, FontResolver, Options, Resolvers, Tree};

use crate::draw::{Picture, WIDE};
use crate::{Chart, DataFile, Page};

/// Dots for each pixel of the layout: sharp on a dense screen, yet quick to draw.
const DENSITY: f64 = 1.5;

impl Page {
    /// A file for each chart, drawn in parallel.
    pub fn pngs(&self, fonts: &Fonts) -> Vec<DataFile> {
        let file = |chart: &Chart| DataFile {
            name: format!("{}.png", chart.name),
            bytes: render(&Picture::of(chart, WIDE), fonts),
        };
        self.charts.par_iter().with_max_len(1).map(file).collect()
    }
}

fn render(picture: &Picture, fonts: &Fonts) -> Vec<u8> {
    let Picture { width, height, elements, .. } = picture;
    let svg =
        format!("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\">{elements}</svg>");
    let resolvers = Resolvers { font: fonts, ..Resolvers::default() };
    let tree = Tree::from_str(&svg, &Options::default(), &resolvers).expect("charts are well-formed SVG");
    let (width, height) = ((width * DENSITY) as u32, (height * DENSITY) as u32);
    let mut pixmap = Pixmap::new(width, height).expect("charts have a width and a height");
    pixmap.fill(Color::WHITE);
    resvg::render(&tree, Transform::from_scale(DENSITY as f32, DENSITY as f32), &mut pixmap.as_mut());

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::Up);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(pixmap.data()));
    written.expect("memory takes any write");
    bytes
}

/// The fonts of PNG charts: the embedded ones, and fallback fonts for the characters that those lack.
#[derive(Default)]
pub struct Fonts {
    fallback: LazyLock<Database>,
    found: Mutex<HashMap<(char, u16), Option<FontKey>>>,
    loaded: Mutex<HashMap<u64, Option<FontData>>>,
}

const REGULAR: FontKey = FontKey(u64::MAX);
const BOLD: FontKey = FontKey(u64::MAX - 1);

impl Fonts {
    /// `load` is called only if a chart has a character that the embedded fonts lack.
    pub fn with_fallback(load: fn() -> Database) -> Self {
        Self { fallback: LazyLock::new(load), ..Self::default() }
    }

    /// The fallback face that has this character and looks most like the rest of the text.
    fn find(&self, character: char, weight: u16) -> Option<FontKey> {
        let has_character = |bytes: &[u8], index| {
            FontRef::try_from_slice_and_index(bytes, index).is_ok_and(|face| face.glyph_id(character).0 != 0)
        };
        let mut faces: Vec<_> = self.fallback.faces().zip(0..).collect();
        faces.sort_by_key(|(face, _)| {
            let name = &face.post_script_name;
            (face.style != Style::Normal, !name.contains("Sans"), face.weight.0.abs_diff(weight), name)
        });
        let found = faces.iter().find(|(face, _)| self.fallback.with_face_data(face.id, has_character) == Some(true));
        found.map(|(_, index)| FontKey(*index))
    }
}

impl FontResolver for Fonts {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        Some(if font.weight() > 500 { BOLD } else { REGULAR })
    }

    fn select_fallback(&self, character: char, font: &Font, _used: &[FontKey]) -> Option<FontKey> {
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        *found.entry((character, font.weight())).or_insert_with(|| self.find(character, font.weight()))
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        match key {
            REGULAR => Some(FontData::new(dejavu::sans::regular(), 0)),
            BOLD => Some(FontData::new(dejavu::sans::bold(), 0)),
            FontKey(index) => {
                let face = self.fallback.faces().nth(index as usize)?.id;
                let read = || self.fallback.with_face_data(face, |bytes, index| FontData::new(bytes.to_vec(), index));
                self.loaded.lock().unwrap_or_else(PoisonError::into_inner).entry(index).or_insert_with(read).clone()
            }
        }
    }
}
