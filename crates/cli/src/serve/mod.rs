//! `drover serve`: the page on loopback, with a proxy to one Rancher. The API token never leaves this process.

mod proxy;
mod session;
mod site;

use std::{net::Ipv4Addr, path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use axum::{
    Json, Router,
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header},
    middleware::{self, Next},
    response::{Html, IntoResponse, Response},
    routing::{any, get},
};
use drover_ops::Native;
use serde_json::json;
use session::Session;
use tokio::net::TcpListener;

use crate::{
    connection,
    report::{self, Output},
};

/// The browser keeps drafts and undo records by port, so each run should have the same one.
const USUAL_PORT: u16 = 7387;

/// Serve Drover's page on this machine, connected to one Rancher
///
/// Open the link that it prints. The link works once, and a new one follows.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  drover serve --site dist")]
pub struct Args {
    /// The folder with the built page. A packaged `drover` has its own
    #[arg(long, value_name = "DIR", env = "DROVER_SITE")]
    site: Option<PathBuf>,
    /// The loopback port; 0 takes a free one [default: 7387, if that is free]
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    connection: connection::Args,
}

struct Server {
    upstream: Native,
    session: Session,
    /// The only `Host` that is answered, such as `127.0.0.1:4321`.
    host: String,
    output: Output,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let page = site::router(args.site.as_deref())?;
    let upstream = args.connection.transport()?;
    connection::open(upstream.clone()).await?;
    let port = args.port.unwrap_or(USUAL_PORT);
    let mut listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    if listener.is_err() && args.port.is_none() {
        report::say(format_args!("note: port {port} is taken, so the page will lack what it has stored there"));
        listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await;
    }
    let listener = listener.with_context(|| format!("cannot listen on port {port}"))?;
    let address = listener.local_addr()?;
    let server =
        Arc::new(Server { upstream, session: Session::new(address.port())?, host: address.to_string(), output });

    let mut routes = Router::new().route("/login", get(Html(include_str!("login.html"))).post(session::open));
    for root in proxy::ROOTS {
        routes = routes.route(&format!("/{root}/{{*rest}}"), any(proxy::forward));
    }
    let guard = middleware::from_fn_with_state(server.clone(), only_own_page);
    let routes = routes.fallback_service(page).layer(guard).with_state(server.clone());
    report::say(format_args!("serving {}; open this link, which works once. Ctrl-C stops", server.upstream.origin()));
    server.print_link()?;
    Ok(axum::serve(listener, routes).await?)
}

impl Server {
    /// The key is in the fragment, which browsers send nowhere. No browser is started, since other users of this
    /// machine could read its arguments.
    fn print_link(&self) -> Result<()> {
        let link = format!("http://{}/login#{}", self.host, self.session.new_key()?);
        let line = if self.output == Output::Json { json!({"url": link}).to_string() } else { link };
        report::deliver(line + "\n").context("cannot print the link")
    }
}

/// Turns away other sites: by `Host` those that point a name of theirs at loopback, and by `Origin` the rest.
async fn only_own_page(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let is_own = headers.get(header::HOST).is_some_and(|host| *host == *server.host)
        && headers.get(header::ORIGIN).is_none_or(|origin| *origin == *format!("http://{}", server.host));
    if !is_own {
        return refusal(StatusCode::FORBIDDEN, "only the page that `drover serve` gave out may call it");
    }
    let mut response = next.run(request).await;
    for (name, value) in [
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn refusal(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({"message": message}))).into_response()
}
