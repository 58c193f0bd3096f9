//! Lists the widths of the fonts' characters. A browser then needs those, and not the 1.4 MB of the fonts themselves.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use ab_glyph::{Font as _, FontRef};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut tables = Vec::new();
    for bytes in [dejavu::sans::regular(), dejavu::sans::bold()] {
        let face = FontRef::try_from_slice(bytes)?;
        let glyphs = face.codepoint_ids().filter(|(glyph, _)| glyph.0 != 0);
        let advances: BTreeMap<_, _> =
            glyphs.map(|(glyph, character)| (u32::from(character), face.h_advance_unscaled(glyph) as u16)).collect();
        tables.push(format!("&{:?}", Vec::from_iter(advances)));
    }
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("advances.rs"), format!("[{}]", tables.join(", ")))?)
}
