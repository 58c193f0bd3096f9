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
        "pattern" => {
            value.as_str().is_none_or(|text| regex::Regex::new(rule.as_str().unwrap()).unwrap().is_match(text))
        }
        "minimum" => value.as_f64().is_none_or(|number| Some(number) >= rule.as_f64()),
        "maximum" => value.as_f64().is_none_or(|number| Some(number) <= rule.as_f64()),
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

#[test]
fn a_value_fits_if_it_has_a_unit_of_its_kind() {
    let values: [(&str, &[&str], &[&str]); 5] = [
        (
            "every",
            &["1h 30m", "30 Seconds", "1.5e3ms", "1 frame", "$interval * 2"],
            &["banana", "5", "5KB", "5 bananas"],
        ),
        ("size", &["800", "1.2KB", "1,000 bytes", "{exponential: 2KB, max: 9kb}"], &["5s", "large", "-1"]),
        ("chance", &["0.1%", "0"], &["0.5", "half"]),
        ("rate", &["3/min", "1/7s", "5 per hour"], &["3", "3s"]),
        ("first", &["50%", "10s", "{uniform: [0%, 100%]}"], &["50"]),
    ];
    for (field, right, wrong) in values {
        let fits = |value: &&str| fits(&format!("workloads:\n  save:\n    {field}: {value}"));
        assert!(right.iter().all(fits) && !wrong.iter().any(fits), "{field}");
    }
}
