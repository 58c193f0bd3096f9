//! Roblox's classes, properties and enums.

use rbx_reflection::{ClassDescriptor, PropertyDescriptor, PropertyKind, ReflectionDatabase, Scriptability};

/// Always the bundled data, so that a result does not depend on the machine.
pub(crate) fn database() -> &'static ReflectionDatabase<'static> {
    rbx_reflection_database::get_bundled()
}

pub(crate) fn class(name: &str) -> Option<&'static ClassDescriptor<'static>> {
    database().classes.get(name)
}

/// A property that scripts can use, by its own name or an alias.
pub(crate) fn property(class_name: &str, name: &str) -> Option<&'static PropertyDescriptor<'static>> {
    let find =
        |name: &str| database().superclasses_iter(class(class_name)?).find_map(|class| class.properties.get(name));
    let named = find(name).filter(|property| !matches!(property.scriptability, Scriptability::None))?;
    if let PropertyKind::Alias { alias_for } = named.kind { find(alias_for) } else { Some(named) }
}
