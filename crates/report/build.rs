//! Lists the widths of the fonts' characters. A browser then needs those, and not the 1.4 MB of the fonts themselves.

use std::error::Error;
use std::path::Path;

use ab_glyph::{Font as _, FontRef};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut tables = Vec::new();
    for bytes in [dejavu::sans::regular(), dejavu::sans::bold()] {
        let face = FontRef::try_from_slice(bytes)?;
        // The later planes of Unicode hold ideographs and private characters, which the fonts lack.
        let characters = ('\0'..='\u{1ffff}').filter(|character| face.glyph_id(*character).0 != 0);
        let entry = |character| (u32::from(character), face.h_advance_unscaled(face.glyph_id(character)) as u16);
        tables.push(format!("&{:?}", characters.map(entry).collect::<Vec<_>>()));
    }
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("advances.rs"), format!("[{}]", tables.join(", ")))?)
}
