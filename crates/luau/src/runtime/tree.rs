//! The host's functions that describe Roblox's classes and the project's instances.

use std::sync::Arc;

use rbx_dom_weak::types::{Variant, VariantType};
use rbx_reflection::{ClassTag, DataType};

use super::{Functions, chunk};
use crate::game::Game;
use crate::project::{Instance, InstanceId, Property};
use crate::reflection;
use crate::value::{Value, View};
use crate::vm::{Reply, Stack};

fn number(number: impl Into<f64>) -> Value {
    View::Number(number.into()).into()
}

fn ids(ids: impl Iterator<Item = InstanceId>) -> Value {
    Value::array(ids.map(|id| number(id as f64)))
}

fn composite<const N: usize>(kind: &str, parts: [impl Into<f64>; N]) -> Value {
    Value::array([View::from(kind).into()].into_iter().chain(parts.map(number)))
}

fn inert() -> Value {
    Value::array([View::from("inert").into()])
}

/// In the form that `Tree.import` takes.
fn export(value: &Variant) -> Value {
    match value {
        Variant::Bool(boolean) => View::Boolean(*boolean).into(),
        Variant::Float32(value) => number(*value),
        Variant::Float64(value) => number(*value),
        Variant::Int32(value) => number(*value),
        Variant::Int64(value) => number(*value as f64),
        Variant::Enum(item) => number(item.to_u32()),
        Variant::String(text) => View::from(text.as_str()).into(),
        Variant::ContentId(text) => View::from(text.as_str()).into(),
        Variant::BinaryString(bytes) => View::from(&*String::from_utf8_lossy(bytes.as_ref())).into(),
        Variant::Ref(_) => Value::default(),
        Variant::Vector3(of) => composite("Vector3", [of.x, of.y, of.z]),
        Variant::Vector2(of) => composite("Vector2", [of.x, of.y]),
        Variant::NumberRange(of) => composite("NumberRange", [of.min, of.max]),
        Variant::Color3(of) => composite("Color3", [of.r, of.g, of.b]),
        Variant::Color3uint8(of) => composite("Color3", [of.r, of.g, of.b].map(|part| f32::from(part) / 255.0)),
        Variant::CFrame(of) => {
            let [at, x, y, z] = [of.position, of.orientation.x, of.orientation.y, of.orientation.z];
            composite("CFrame", [at.x, at.y, at.z, x.x, x.y, x.z, y.x, y.y, y.z, z.x, z.y, z.z])
        }
        _ => inert(),
    }
}

fn property(class: &str, name: &str) -> Option<Value> {
    let property = reflection::property(class, name)?;
    // The data has no default for a property that Studio does not save.
    let (kind, zero) = match property.data_type.ty() {
        VariantType::Int32 | VariantType::Int64 => ("integer", number(0)),
        VariantType::Float32 | VariantType::Float64 => ("number", number(0)),
        VariantType::Bool => ("boolean", View::Boolean(false).into()),
        VariantType::String => ("string", View::from("").into()),
        VariantType::Enum => ("other", number(0)),
        VariantType::Ref => ("other", Value::default()),
        VariantType::Vector3 => ("other", composite("Vector3", [0; 3])),
        _ => ("other", inert()),
    };
    let default =
        reflection::database().find_default_property(reflection::class(class)?, property.name).map_or(zero, export);
    let of_enum = if let DataType::Enum(name) = property.data_type { name.into() } else { View::Nil };
    Some(Value::map([("kind", kind.into()), ("default", default.view()), ("enum", of_enum)]))
}

fn class(name: &str) -> Option<Value> {
    let class = reflection::class(name)?;
    Some(Value::map([
        ("superclass", class.superclass.filter(|name| *name != "Object").map_or(View::Nil, View::from)),
        ("isService", View::Boolean(class.tags.contains(&ClassTag::Service))),
        ("isCreatable", View::Boolean(!class.tags.contains(&ClassTag::NotCreatable))),
    ]))
}

fn enum_items(name: &str) -> Option<Value> {
    let mut items: Vec<(u32, &str)> =
        reflection::database().enums.get(name)?.items.iter().map(|(name, value)| (*value, *name)).collect();
    items.sort_unstable();
    Some(Value::array(
        items
            .into_iter()
            .map(|(value, name)| Value::map([("name", name.into()), ("value", View::Number(value.into()))])),
    ))
}

fn stored(instance: &Instance, call: &Stack<'_>) -> Option<Value> {
    let name = reflection::property(&instance.class, &call.text(2))?.name;
    match (instance.property(name), instance.value("CFrame")) {
        (Some(Property::Value(value)), _) => Some(export(value)),
        (Some(Property::Instance(id)), _) => Some(composite("Instance", [*id as f64])),
        (None, Some(Variant::CFrame(frame))) if name == "Position" => Some(export(&frame.position.into())),
        _ => None,
    }
}

fn attributes(instance: &Instance, _: &Stack<'_>) -> Option<Value> {
    let Variant::Attributes(attributes) = instance.value("Attributes")? else { return None };
    let values: Vec<_> = attributes.iter().map(|(name, value)| (name.as_str(), export(value))).collect();
    Some(Value::map(values.iter().map(|(name, value)| (*name, value.view()))))
}

fn tagged(game: &Game, tag: &str) -> Value {
    let has_tag =
        |of: &Instance| matches!(of.value("Tags"), Some(Variant::Tags(tags)) if tags.iter().any(|own| own == tag));
    ids((0..).zip(&game.project.instances).filter(|(_, of)| has_tag(of)).map(|(id, _)| id))
}

pub(super) fn add_functions(to: &mut Functions, game: &Arc<Game>) {
    to.push(("class", Box::new(|call| class(&call.text(1)).into())));
    to.push(("property", Box::new(|call| property(&call.text(1), &call.text(2)).into())));
    to.push(("enum", Box::new(|call| enum_items(&call.text(1)).into())));
    let own = Arc::clone(game);
    to.push(("tagged", Box::new(move |call| Reply::Value(tagged(&own, &call.text(1))))));
    let own = Arc::clone(game);
    to.push((
        "load",
        Box::new(move |call| call.number(1).and_then(|id| own.script(id as usize)).map_or(Reply::Nothing, chunk)),
    ));

    // The first argument of these is the number of an instance.
    let mut add = |name, work: fn(&Instance, &Stack<'_>) -> Option<Value>| {
        let game = Arc::clone(game);
        to.push((
            name,
            Box::new(move |call| {
                call.number(1).and_then(|id| work(game.project.instances.get(id as usize)?, call)).into()
            }),
        ));
    };
    add("describe", |of, _| Some(Value::array([&of.class, &of.name].map(|text| View::from(text.as_str()).into()))));
    add("children", |of, _| Some(ids(of.children.iter().copied())));
    add("parent", |of, _| Some(number(of.parent as f64)));
    add("stored", stored);
    add("attributes", attributes);
}
