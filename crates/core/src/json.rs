//! A `json!` that gives the same values as serde_json's. That one spells out the insertion of each entry, which makes
//! large literals a noticeable part of the page's download. This makes one call for each.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::yaml;

/// The rules that start with `@` take the entries of an object, or the items of a list, one at a time.
macro_rules! json {
    (@entries $map:ident ()) => {};
    (@entries $map:ident ($($key:tt)+) : {$($inner:tt)*} $(, $($rest:tt)*)?) => {
        $crate::json::nest(&mut $map, &$($key)+, json!({$($inner)*}));
        json!(@entries $map () $($($rest)*)?);
    };
    (@entries $map:ident ($($key:tt)+) : [$($inner:tt)*] $(, $($rest:tt)*)?) => {
        $crate::json::nest(&mut $map, &$($key)+, json!([$($inner)*]));
        json!(@entries $map () $($($rest)*)?);
    };
    (@entries $map:ident ($($key:tt)+) : $value:expr $(, $($rest:tt)*)?) => {
        $crate::json::insert(&mut $map, &$($key)+, &$value);
        json!(@entries $map () $($($rest)*)?);
    };
    (@entries $map:ident ($($key:tt)*) $more:tt $($rest:tt)*) => {
        json!(@entries $map ($($key)* $more) $($rest)*);
    };
    (@items $list:ident) => {};
    (@items $list:ident {$($inner:tt)*} $(, $($rest:tt)*)?) => {
        $list.push(json!({$($inner)*}));
        json!(@items $list $($($rest)*)?);
    };
    (@items $list:ident $value:expr $(, $($rest:tt)*)?) => {
        $crate::json::push(&mut $list, &$value);
        json!(@items $list $($($rest)*)?);
    };
    ({}) => { serde_json::Value::Object($crate::json::map()) };
    ([]) => { serde_json::Value::Array(Vec::new()) };
    ({$($entries:tt)+}) => {{
        let mut map = $crate::json::map();
        json!(@entries map () $($entries)+);
        serde_json::Value::Object(map)
    }};
    ([$($items:tt)+]) => {{
        let mut list = $crate::json::list();
        json!(@items list $($items)+);
        serde_json::Value::Array(list)
    }};
    ($value:expr) => { $crate::yaml::value(&$value) };
}

pub(crate) use json;

#[inline(never)]
pub fn map() -> Map<String, Value> {
    Map::new()
}

pub fn list() -> Vec<Value> {
    Vec::new()
}

#[inline(never)]
pub fn nest(map: &mut Map<String, Value>, key: &str, value: Value) {
    map.insert(key.into(), value);
}

#[inline(never)]
pub fn insert(map: &mut Map<String, Value>, key: &str, value: &impl Serialize) {
    nest(map, key, yaml::value(value));
}

#[inline(never)]
pub fn push(list: &mut Vec<Value>, value: &impl Serialize) {
    list.push(yaml::value(value));
}

#[cfg(test)]
mod tests {
    #[test]
    fn gives_what_serde_json_gives() {
        macro_rules! same {
            ($($literal:tt)+) => { assert_eq!(json!($($literal)+).to_string(), serde_json::json!($($literal)+).to_string()) };
        }
        let (key, names) = ("b", ["x", "y"]);
        same!({"z": 1, key: {"list": [{"a": true}, names[0], ["c"], -2], "none": None::<u8>}, "a": {}, "y": [], "n": names.len(),});
        same!([]);
        same!(names);
    }
}
