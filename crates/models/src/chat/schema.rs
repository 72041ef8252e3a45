//! Fits a JSON Schema to what a provider takes, and a reply back to the schema that was asked for.
//!
//! What a provider cannot enforce is left out here and checked locally, by [`validate`].

use serde_json::{Map, Value, json};

use crate::{Error, ErrorKind, Result, items};

/// OpenAI's limit, and the depth at which a recursive schema is given up on.
const MAX_DEPTH: usize = 10;
/// References can multiply a small schema without end.
const MAX_NODES: usize = 5000;
#[rustfmt::skip]
const BOUNDS: [&str; 10] = [
    "format", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength",
    "maxLength", "minItems", "maxItems",
];
const WRAPPER: &str = "value";

#[derive(Clone, Copy)]
pub(super) struct Subset {
    /// An optional property is then sent as a required one that may be null.
    pub all_required: bool,
    pub enum_values: usize,
    pub characters: usize,
    pub optional: usize,
    pub unions: usize,
}

impl Subset {
    /// OpenAI takes 1,000 enum values, but limits their length once there are over 250.
    pub const STRICT: Self = Self {
        all_required: true,
        enum_values: 250,
        characters: 100_000,
        optional: usize::MAX,
        unions: usize::MAX,
    };

    /// `None` if the provider cannot express the schema, as with a map of any keys. Also says
    /// whether its enums and descriptions were kept.
    pub fn fit(self, schema: &Value) -> Option<(Value, bool)> {
        [true, false].into_iter().find_map(|in_full| {
            let mut fitter = Fitter {
                root: schema,
                subset: self,
                in_full,
                nodes: 0,
                enum_values: 0,
                optional: 0,
                unions: 0,
            };
            let fitted = wrapped(schema, fitter.fit(schema, 0)?);
            let within = fitter.enum_values <= self.enum_values
                && fitter.optional <= self.optional
                && fitter.unions <= self.unions;
            (within && fitted.to_string().len() <= self.characters).then_some((fitted, in_full))
        })
    }
}

fn referred<'a>(schema: &Value, root: &'a Value) -> Option<&'a Value> {
    root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
}

fn resolved<'a>(mut schema: &'a Value, root: &'a Value) -> &'a Value {
    for _ in 0..MAX_DEPTH {
        let target = referred(schema, root);
        let sole = schema["allOf"].as_array().filter(|all| all.len() == 1).map(|all| &all[0]);
        let Some(next) = target.or(sole) else { break };
        schema = next;
    }
    schema
}

fn is_object(schema: &Value) -> bool {
    resolved(schema, schema)["type"] == "object"
}

/// Providers want an object at the root.
fn wrapped(schema: &Value, fitted: Value) -> Value {
    if is_object(schema) {
        return fitted;
    }
    json!({"type": "object", "properties": {WRAPPER: fitted}, "required": [WRAPPER], "additionalProperties": false})
}

/// What to tell a model whose provider does not show it the whole schema. `enforced` is the fitted
/// one, if the reply is held to that and must have all its members.
pub(super) fn instruction(schema: &Value, enforced: Option<&Value>) -> String {
    let holder = if is_object(schema) {
        "that".to_owned()
    } else {
        format!("whose one member, \"{WRAPPER}\",")
    };
    // Made to write a member that it meant to leave out, a model would otherwise invent a value.
    let may_be_null =
        enforced.is_some_and(|fitted| fitted.to_string().contains(r#"{"type":"null"}"#));
    let nulls =
        if may_be_null { "\nGive null for an optional member that you do not need." } else { "" };
    format!(
        "Reply with nothing but one JSON object {holder} fits this JSON Schema:\n{schema}{nulls}"
    )
}

fn variants(schema: &Value) -> Option<&Vec<Value>> {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array())
}

fn is_required(schema: &Value, name: &str) -> bool {
    items(&schema["required"]).any(|each| each == name)
}

struct Fitter<'a> {
    root: &'a Value,
    subset: Subset,
    /// With enums and descriptions, which are the first to go if it is too large.
    in_full: bool,
    nodes: usize,
    enum_values: usize,
    optional: usize,
    unions: usize,
}

impl Fitter<'_> {
    fn fit(&mut self, given: &Value, depth: usize) -> Option<Value> {
        self.nodes += 1;
        if depth > MAX_DEPTH || self.nodes > MAX_NODES {
            return None;
        }
        let schema = resolved(given, self.root);
        let typed = |kind: &Value| {
            let mut variant = schema.clone();
            variant["type"] = kind.clone();
            variant
        };
        let by_type = schema["type"].as_array().map(|kinds| kinds.iter().map(typed).collect());
        let mut fitted = match variants(schema).or(by_type.as_ref()) {
            Some(variants) => {
                self.unions += 1;
                json!({"anyOf": variants.iter().map(|variant| self.fit(variant, depth + 1)).collect::<Option<Vec<_>>>()?})
            }
            None if schema["type"] == "object" => self.object(schema, depth)?,
            None if schema["type"] == "array" => {
                json!({"type": "array", "items": self.fit(schema.get("items")?, depth + 1)?})
            }
            None => self.scalar(schema)?,
        };
        // What the provider cannot enforce, the model is at least told.
        let said =
            given["description"].as_str().or(schema["description"].as_str()).map(str::to_owned);
        let bounds =
            BOUNDS.iter().filter_map(|name| Some(format!("{name}: {}", schema.get(name)?)));
        let notes: Vec<_> = said.into_iter().chain(bounds).collect();
        if self.in_full && !notes.is_empty() {
            fitted["description"] = notes.join("; ").into();
        }
        Some(fitted)
    }

    fn scalar(&mut self, schema: &Value) -> Option<Value> {
        let constant = schema.get("const").map(|value| vec![value.clone()]);
        let values = schema["enum"].as_array().cloned().or(constant);
        let implied =
            values.as_ref().filter(|values| values.iter().all(Value::is_string)).map(|_| "string");
        let mut fitted = json!({"type": schema["type"].as_str().or(implied)?});
        if let Some(values) =
            values.filter(|values| (self.in_full || values.len() <= 20) && schema["type"] != "null")
        {
            self.enum_values += values.len();
            fitted["enum"] = values.into();
        }
        Some(fitted)
    }

    fn object(&mut self, schema: &Value, depth: usize) -> Option<Value> {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for (name, property) in schema["properties"].as_object().filter(|all| !all.is_empty())? {
            let mut fitted = self.fit(property, depth + 1)?;
            let is_optional = !is_required(schema, name);
            let nullable = variants(&fitted)
                .is_some_and(|variants| variants.iter().any(|variant| variant["type"] == "null"));
            if is_optional && self.subset.all_required && !nullable {
                fitted = json!({"anyOf": [fitted, {"type": "null"}]});
            }
            if is_optional && !self.subset.all_required {
                self.optional += 1;
            } else {
                required.push(name);
            }
            properties.insert(name.clone(), fitted);
        }
        Some(
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}),
        )
    }
}

/// Undoes what fitting did to a reply, and mends an enum value's letter case, which can drift.
pub(super) fn restore(mut reply: Value, schema: &Value) -> Value {
    if !is_object(schema)
        && let Some(inner) = reply.get_mut(WRAPPER)
    {
        reply = inner.take();
    }
    mend(&mut reply, schema, schema, 0);
    reply
}

fn mend(value: &mut Value, schema: &Value, root: &Value, unions: usize) {
    let schema = resolved(schema, root);
    if let Some(variants) = variants(schema).filter(|_| unions < 3) {
        // Of the variants that have all its members, the strictest takes the least away.
        let could_be = |variant: &&Value| match &*value {
            Value::Object(fields) => {
                fields.keys().all(|name| variant["properties"].get(name).is_some())
            }
            Value::Array(_) => variant["type"] == "array",
            _ => variant.get("enum").is_some(),
        };
        let nested = |variant: &&Value| self::variants(variant).is_some();
        let candidates = variants.iter().map(|variant| resolved(variant, root));
        let candidates = candidates.filter(|variant| could_be(variant) || nested(variant));
        if let Some(variant) =
            candidates.max_by_key(|variant| variant["required"].as_array().map_or(0, Vec::len))
        {
            mend(value, variant, root, unions + 1);
        }
    }
    let properties = &schema["properties"];
    match value {
        Value::Object(fields) if properties.is_object() => {
            fields.retain(|name, field| {
                !field.is_null() || is_required(schema, name) || properties.get(name).is_none()
            });
            fields.iter_mut().for_each(|(name, field)| mend(field, &properties[name], root, 0));
        }
        Value::Array(list) => {
            list.iter_mut().for_each(|item| mend(item, &schema["items"], root, 0))
        }
        Value::String(text) => {
            let allowed = || items(&schema["enum"]).filter_map(Value::as_str);
            let alike = allowed().find(|each| each.eq_ignore_ascii_case(text));
            if let Some(spelling) = allowed().find(|each| each == text).or(alike) {
                *text = spelling.to_owned();
            }
        }
        _ => {}
    }
}

const MAX_ALTERNATIVES: usize = 100_000;

/// References between unions let a small schema stand for exponentially many alternatives.
fn has_few_alternatives(root: &Value) -> bool {
    let (mut unread, mut budget) = (vec![root], MAX_ALTERNATIVES);
    while let Some(node) = unread.pop() {
        unread.extend(node.as_object().into_iter().flat_map(|fields| fields.values()));
        unread.extend(items(node));
        let mut open = vec![node];
        while let Some(schema) = open.pop() {
            let listed = ["anyOf", "oneOf", "allOf"].iter().flat_map(|name| items(&schema[name]));
            let single = ["not", "if", "then", "else"].iter().filter_map(|name| schema.get(name));
            for inner in listed.chain(single).chain(referred(schema, root)) {
                let Some(left) = budget.checked_sub(1) else { return false };
                budget = left;
                open.push(inner);
            }
        }
    }
    true
}

/// Checks a value against the whole schema.
pub fn validate(value: &Value, schema: &Value) -> Result<()> {
    if !has_few_alternatives(schema) {
        return Err(Error::invalid(format!(
            "the schema has over {MAX_ALTERNATIVES} alternatives once its references are followed; simplify it"
        )));
    }
    let options = jsonschema::options().should_validate_formats(true);
    let validator = options.build(schema).map_err(|error| {
        Error::invalid(format!("the schema is not valid JSON Schema ({error}); correct it"))
    })?;
    validator.validate(value).map_err(|error| {
        let cause: String = error.to_string().chars().take(300).collect();
        Error::new(ErrorKind::LlmParsing, format!("at \"{}\", {cause}", error.instance_path()))
    })
}

/// Refuses what is not a JSON Schema.
pub fn check_schema(schema: &Value) -> Result<()> {
    match validate(&Value::Null, schema) {
        Err(error) if error.kind() != ErrorKind::LlmParsing => Err(error),
        _ => Ok(()),
    }
}
