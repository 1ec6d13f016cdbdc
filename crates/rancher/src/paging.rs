//! Steve's lists. Their items stay text until they are needed, since thousands of parsed ones fill a page's memory.

use futures::future::LocalBoxFuture;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::{
    Cause, Error, Result,
    client::{Client, escaped, request},
};

/// The pages of a list that have been read.
#[derive(Default)]
pub(crate) struct List {
    /// Each item's JSON.
    pub texts: Vec<String>,
    /// Where a watch goes on from. There is none if the user may not list the type.
    pub revision: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Page<'a> {
    #[serde(borrow)]
    data: Option<Vec<&'a RawValue>>,
    revision: String,
    r#continue: String,
}

impl Client {
    /// Every item of a list. `path` ends in `?` or `&`.
    pub(crate) async fn list(&self, action: &'static str, path: &str) -> Result<Vec<Value>> {
        Ok(self.pages(action, format!("{path}limit=500")).await?.items().collect())
    }

    /// Follows Steve's pages. `path` has a query. From 2.12, the SQL cache sends everything at once.
    pub(crate) fn pages(&self, action: &'static str, path: String) -> LocalBoxFuture<'_, Result<List>> {
        Box::pin(async move {
            let (mut list, mut next) = (List::default(), path.clone());
            loop {
                match self.page(action, next, &mut list).await?.as_str() {
                    "" => return Ok(list),
                    token => next = format!("{path}&continue={}", escaped(token)),
                }
            }
        })
    }

    /// Adds one page to `list`, and returns the token for the next.
    pub(crate) async fn page(&self, action: &'static str, path: String, list: &mut List) -> Result<String> {
        let mut body = self.text(action, request("GET", path, None)).await?;
        let page: Page = serde_json::from_str(&body).map_err(|error| Error::NotJson(action, Cause::new(error)))?;
        list.revision.get_or_insert(page.revision);
        let span = |item: &&RawValue| (item.get().as_ptr().addr() - body.as_ptr().addr(), item.get().len());
        let spans: Vec<(usize, usize)> = page.data.iter().flatten().map(span).collect();
        let (token, earlier) = (page.r#continue, list.texts.len());
        // WebAssembly's memory never shrinks, so the body is given back from its end while the items are copied out.
        for &(start, length) in spans.iter().rev() {
            list.texts.push(body[start..start + length].into());
            body.truncate(start);
            if body.capacity() - start > body.capacity() / 16 {
                body.shrink_to_fit();
            }
        }
        list.texts[earlier..].reverse();
        Ok(token)
    }
}

impl List {
    pub fn items(&self) -> impl Iterator<Item = Value> {
        self.texts.iter().map(|text| parsed(text))
    }
}

/// JSON text as a value; `Null` for anything else.
pub(crate) fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}
