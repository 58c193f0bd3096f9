//! Charts as PNG files.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use ab_glyph::{Font as _, FontRef};
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::fontdb::{self, Database};
use resvg::usvg::{Font, FontData, FontKey, FontResolver, Options, Resolvers, Tree};

use crate::draw::Picture;

/// Dots for each pixel of the layout: sharp on a dense screen, yet quick to draw.
const DENSITY: f64 = 1.5;

/// The picture on white.
pub(crate) fn render(picture: &Picture) -> Vec<u8> {
    let Picture { width, height, elements, .. } = picture;
    let svg =
        format!("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\">{elements}</svg>");
    let resolvers = Resolvers { font: &Fonts, ..Resolvers::default() };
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

/// The embedded fonts, and for characters that they lack, the system's.
struct Fonts;

const REGULAR: FontKey = FontKey(u64::MAX);
const BOLD: FontKey = FontKey(u64::MAX - 1);

impl FontResolver for Fonts {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        Some(if font.weight() > 500 { BOLD } else { REGULAR })
    }

    fn select_fallback(&self, character: char, font: &Font, _used: &[FontKey]) -> Option<FontKey> {
        SYSTEM.find(character, font.weight())
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        match key {
            REGULAR => Some(FontData::new(dejavu::sans::regular(), 0)),
            BOLD => Some(FontData::new(dejavu::sans::bold(), 0)),
            FontKey(index) => SYSTEM.load(index as usize),
        }
    }
}

static SYSTEM: LazyLock<SystemFonts> = LazyLock::new(SystemFonts::new);

struct SystemFonts {
    database: Database,
    faces: Vec<(fontdb::FaceInfo, OnceLock<Option<FontData>>)>,
    found: Mutex<HashMap<(char, u16), Option<FontKey>>>,
}

impl SystemFonts {
    fn new() -> Self {
        let mut database = Database::new();
        database.load_system_fonts();
        let faces = database.faces().map(|face| (face.clone(), OnceLock::new())).collect();
        Self { database, faces, found: Mutex::default() }
    }

    /// The face with this character that looks most like the rest of the text.
    fn find(&self, character: char, weight: u16) -> Option<FontKey> {
        let has_it = |bytes: &[u8], index| {
            FontRef::try_from_slice_and_index(bytes, index).is_ok_and(|face| face.glyph_id(character).0 != 0)
        };
        let search = || {
            let mut faces: Vec<_> = self.faces.iter().map(|(face, _)| face).zip(0..).collect();
            faces.sort_by_key(|(face, _)| {
                let (name, slanted) = (&face.post_script_name, face.style != fontdb::Style::Normal);
                (slanted, !name.contains("Sans"), face.weight.0.abs_diff(weight), name)
            });
            let found = faces.iter().find(|(face, _)| self.database.with_face_data(face.id, has_it) == Some(true));
            found.map(|(_, index)| FontKey(*index))
        };
        *self.found.lock().unwrap_or_else(PoisonError::into_inner).entry((character, weight)).or_insert_with(search)
    }

    fn load(&self, index: usize) -> Option<FontData> {
        let (face, data) = self.faces.get(index)?;
        data.get_or_init(|| self.database.with_face_data(face.id, |bytes, index| FontData::new(bytes.to_vec(), index)))
            .clone()
    }
}
