//! The JSON Schema takes every example, and refuses typos.

use serde_json::{Value, json};

use crate::{GAME, SAVE};

fn fits(yaml: &str) -> bool {
    is_valid(&serde_saphyr::from_str(yaml).expect("valid YAML"), &quotasim_scenario::json_schema())
}

/// The few keywords of JSON Schema that ours uses. Any other fails the test.
fn is_valid(value: &Value, schema: &Value) -> bool {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
    let unit = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let Value::Object(keywords) = schema else { return *schema == json!(true) };
    let (mut fields, items) = (value.as_object().into_iter().flatten(), value.as_array());
    keywords.iter().all(|(keyword, rule)| match keyword.as_str() {
        "type" => list(rule).contains(&json!(unit)),
        "enum" => list(rule).contains(value),
        "anyOf" => list(rule).iter().any(|option| is_valid(value, option)),
        "pattern" if rule == "^\\$" => value.as_str().is_none_or(|text| text.starts_with('$')),
        "items" => items.into_iter().flatten().all(|item| is_valid(item, rule)),
        "minItems" => items.is_none_or(|items| Some(items.len() as u64) >= rule.as_u64()),
        "maxItems" => items.is_none_or(|items| Some(items.len() as u64) <= rule.as_u64()),
        "additionalProperties" => {
            fields.all(|(name, field)| is_valid(field, schema["properties"].get(name).unwrap_or(rule)))
        }
        "properties" | "description" | "examples" | "title" | "$schema" => true,
        other => panic!("unknown keyword {other}"),
    })
}

#[test]
fn every_example_fits_the_schema() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scenarios")).unwrap();
    let examples: Vec<_> =
        folder.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("yaml".as_ref())).collect();
    assert!(!examples.is_empty());
    for path in examples {
        assert!(fits(&std::fs::read_to_string(&path).unwrap()), "{}", path.display());
    }
}

#[test]
fn a_typo_does_not_fit() {
    let text = format!("{GAME}{SAVE}");
    assert!(fits(&text));
    for (right, wrong) in
        [("every", "evry"), ("every: 30s", "when: joined"), ("{capacity: 10}", "10"), ("30s", "[30s]")]
    {
        assert!(!fits(&text.replace(right, wrong)), "{wrong}");
    }
}
