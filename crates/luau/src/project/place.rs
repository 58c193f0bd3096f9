//! The places and models that Studio saves, in binary or in XML.

use std::cell::Cell;
use std::collections::HashMap;
use std::panic::{self, UnwindSafe};
use std::path::Path;
use std::sync::Once;

use quotasim_scenario::Diagnostic;
use rbx_dom_weak::WeakDom;
use rbx_dom_weak::types::{Ref, Variant};

use super::{InstanceId, MOST_FILE_BYTES, MOST_INSTANCES, Property, ROOT, Reader, read_bytes, unreadable};
use crate::reflection;
use crate::script::Script;

const BINARY_MARK: &[u8] = b"<roblox!";
const DAMAGED: &str = "it is damaged";

/// The binary decoder allocates what the header and the chunks declare, before it reads them. This checks those sizes,
/// and leaves out the metadata, which nothing uses and whose count may be compressed.
fn checked_chunks(bytes: &[u8]) -> Result<Vec<u8>, String> {
    const CLASSES: usize = 16;
    const INSTANCES: usize = 20;
    const FIRST_CHUNK: usize = 32;
    const CHUNK_HEADER: usize = 16;
    let number = |at: usize| {
        bytes.get(at..).and_then(<[u8]>::first_chunk).map(|four| u32::from_le_bytes(*four) as usize).ok_or(DAMAGED)
    };
    if number(CLASSES)?.max(number(INSTANCES)?) > MOST_INSTANCES {
        return Err(format!("it declares more than {MOST_INSTANCES} instances"));
    }
    let (mut at, mut kept) = (FIRST_CHUNK, bytes.get(..FIRST_CHUNK).ok_or(DAMAGED)?.to_vec());
    while !bytes[at..].starts_with(b"END\0") {
        let (compressed, whole) = (number(at + 4)?, number(at + 8)?);
        let length = CHUNK_HEADER + if compressed == 0 { whole } else { compressed };
        let chunk = bytes[at..].get(..length).filter(|_| whole as u64 <= MOST_FILE_BYTES).ok_or(DAMAGED)?;
        if !chunk.starts_with(b"META") {
            kept.extend_from_slice(chunk);
        }
        at += length;
    }
    kept.extend_from_slice(&bytes[at..]);
    Ok(kept)
}

/// The decoders panic on some damaged files. Such a panic becomes an error, and prints nothing.
fn without_panic(decode: impl FnOnce() -> Result<WeakDom, String> + UnwindSafe) -> Result<WeakDom, String> {
    thread_local!(static IS_DECODING: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_DECODING.get() {
                report(info);
            }
        }));
    });
    IS_DECODING.set(true);
    let result = panic::catch_unwind(decode);
    IS_DECODING.set(false);
    result.unwrap_or_else(|_| Err(DAMAGED.to_owned()))
}

impl Reader<'_> {
    pub(super) fn add_place(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let dom = self.decode(path)?;
        self.add_all(&dom, dom.root().children(), ROOT)
    }

    /// A model of one instance becomes that instance, and a model of several a folder.
    pub(super) fn add_model(&mut self, path: &Path, parent: InstanceId, name: &str) -> Result<InstanceId, Diagnostic> {
        let (dom, id) = (self.decode(path)?, self.project.instances.len());
        let tops = dom.root().children();
        let parent = if tops.len() == 1 { parent } else { self.add(parent, "Folder", name)? };
        self.add_all(&dom, tops, parent)?;
        self.project.instances[id].name = name.to_owned();
        Ok(id)
    }

    /// The content decides the format, since a file may have been renamed.
    fn decode(&mut self, path: &Path) -> Result<WeakDom, Diagnostic> {
        self.project.files.push(path.to_owned());
        let bytes = read_bytes(self.files.open(path).map_err(unreadable(path))?, path)?;
        let decode = || match bytes.starts_with(BINARY_MARK) {
            true => {
                let bytes = checked_chunks(&bytes)?;
                let decoder = rbx_binary::Deserializer::new().reflection_database(reflection::database());
                decoder.deserialize(&bytes[..]).map_err(|error| error.to_string())
            }
            false => {
                let options = rbx_xml::DecodeOptions::new().reflection_database(reflection::database());
                rbx_xml::from_reader(&bytes[..], options).map_err(|error| error.to_string())
            }
        };
        without_panic(decode).map_err(|error| {
            Diagnostic::new(format!("cannot read {} as a Roblox place or model: {error}", path.display()))
                .help("save it again from Studio; if it is in Git LFS, fetch its content")
        })
    }

    fn add_all(&mut self, dom: &WeakDom, tops: &[Ref], parent: InstanceId) -> Result<(), Diagnostic> {
        let mut pending: Vec<(Ref, InstanceId)> = tops.iter().rev().map(|&top| (top, parent)).collect();
        let (mut ids, mut links) = (HashMap::new(), Vec::new());
        while let Some((referent, parent)) = pending.pop() {
            let Some(instance) = dom.get_by_ref(referent).filter(|_| !ids.contains_key(&referent)) else { continue };
            let id = self.add(parent, &instance.class, &instance.name)?;
            ids.insert(referent, id);
            pending.extend(instance.children().iter().rev().map(|&child| (child, id)));
            for (name, value) in &instance.properties {
                match value {
                    Variant::String(source) if name == "Source" => {
                        let script = Script::new(self.project.full_name(id), source.clone().into_bytes());
                        self.project.instances[id].script = Some(script);
                    }
                    Variant::Ref(target) => links.push((id, name.as_str(), *target)),
                    Variant::BinaryString(_) | Variant::SharedString(_) => {}
                    _ => self.project.instances[id].properties.push((name.as_str(), Property::Value(value.clone()))),
                }
            }
        }
        for (id, name, target) in links {
            let link = ids.get(&target).map(|&target| (name, Property::Instance(target)));
            self.project.instances[id].properties.extend(link);
        }
        Ok(())
    }
}
