//! Paths in which `*` stands for every name.

use crate::names;
use crate::syntax::{Node, Value, is_platform_section, yaml};

/// One path for each matching name, so that the override replaces that name's earlier settings. Where a
/// platform or a library may add more names, the path with `*` is kept too.
pub(super) fn expand_wildcards(tree: &Node, path: &str) -> Vec<String> {
    let segments = yaml::segments(path);
    let Some(star) = segments.iter().position(|segment| *segment == "*") else { return vec![path.to_owned()] };
    let may_be_in_library = names::position(segments[0], ["workloads", "pacers"]).is_some();
    let is_layered = is_platform_section(segments[0]) || (star == 1 && may_be_in_library);
    let names: Vec<String> = match tree.find(&segments[..star].join(".")).filter(|_| star > 0) {
        Some(Node { value: Value::List(items), .. }) => (0..items.len()).map(|index| index.to_string()).collect(),
        Some(node) => {
            let named = node.entries().iter().filter(|entry| !entry.node.is_null());
            let plain = named.filter(|entry| !entry.key.split('.').any(|part| part == "*"));
            plain.map(|entry| yaml::path_segment(&entry.key)).collect()
        }
        None => Vec::new(),
    };
    let of_name =
        |name: &String| expand_wildcards(tree, &[&segments[..star], &[name], &segments[star + 1..]].concat().join("."));
    names.iter().flat_map(of_name).chain(is_layered.then(|| path.to_owned())).collect()
}
