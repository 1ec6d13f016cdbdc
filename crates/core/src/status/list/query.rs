//! What the user has asked the list for, and its form in an address.

use drover_model::{kubernetes::names, secret};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{Attention, Order};

/// What narrows and orders the list. A cluster must pass every part.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// Words that must all occur in a cluster's row, in any letter case.
    pub search: String,
    /// A label selector, as it was typed.
    pub selector: String,
    /// Only the clusters with this reason for attention.
    pub attention: Option<Attention>,
    /// Only these clusters, if there are any.
    pub ids: Vec<String>,
    /// The order.
    pub order: Order,
}

impl Query {
    /// Reads the query of an address. What it does not know, it leaves out.
    pub fn parse(text: &str) -> Self {
        let mut query = Self::default();
        for (name, value) in text.split(['?', '&']).filter_map(|pair| pair.split_once('=')) {
            let value = percent_decode_str(value).decode_utf8_lossy().into_owned();
            match name {
                "search" => query.search = value,
                "selector" => query.selector = value,
                "attention" => query.attention = value.parse().ok(),
                "sort" => query.order = value.parse().unwrap_or_default(),
                "ids" => {
                    query.ids = value.split(',').filter(|id| names::dns_label(id).is_ok()).map(Into::into).collect()
                }
                _ => {}
            }
        }
        query
    }

    /// The end of an address, from its `?`; empty for the default. A token that was pasted by mistake is masked.
    pub fn to_address(&self) -> String {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b',').remove(b'=');
        let order = if self.order == Order::default() { String::new() } else { self.order.to_string() };
        let pairs = [
            ("ids", self.ids.join(",")),
            ("search", secret::mask(&self.search)),
            ("selector", secret::mask(&self.selector)),
            ("attention", self.attention.map_or("", Attention::key).into()),
            ("sort", order),
        ];
        let mut address = String::new();
        for (name, value) in pairs.iter().filter(|(_, value)| !value.is_empty()) {
            let joint = if address.is_empty() { '?' } else { '&' };
            address += &format!("{joint}{name}={}", utf8_percent_encode(value, ESCAPED));
        }
        address
    }

    /// Whether anything besides the selector narrows the list.
    pub fn narrows_beyond_selector(&self) -> bool {
        !self.search.trim().is_empty() || self.attention.is_some() || !self.ids.is_empty()
    }
}
