//! A transport whose answers come from a small Rancher in memory, unless a script says otherwise.

mod api;
mod world;

use std::{
    cell::{RefCell, RefMut},
    rc::Rc,
    time::Duration,
};

use drover_ops::Rancher;
use drover_rancher::{
    Error, Result,
    transport::{Messages, Request, Response, Transport},
};
use futures::future::{self, LocalBoxFuture};
use serde_json::json;
use tokio::time::{Instant, sleep};
pub use world::{TOLERATIONS, World, id};

/// Each way of a request.
const LATENCY: Duration = Duration::from_millis(10);

/// Who is calling. Standard users own every cluster that the world starts with, and cannot reach `local`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum User {
    Admin,
    Ada,
    Bob,
}

/// What happens to a request in place of its usual answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Status(u16),
    RetryAfter(u64),
    LoggedOut,
    LostRequest,
    /// It is carried out, and its answer is lost.
    LostAnswer,
    /// It takes this much longer to arrive.
    Slow(Duration),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub user: User,
    pub method: &'static str,
    pub path: String,
    pub time: Instant,
}

type Script = Box<dyn FnMut(&Call) -> Option<Fault>>;

#[derive(Clone)]
pub struct Fake {
    world: Rc<RefCell<World>>,
    script: Rc<RefCell<Script>>,
    calls: Rc<RefCell<Vec<Call>>>,
}

struct Connection(Fake, User);

impl Fake {
    /// A Rancher with this many connected imports, whose names are `site-0` and so on.
    pub fn with(clusters: usize) -> Self {
        Self {
            world: Rc::new(RefCell::new(World::with(clusters))),
            script: Rc::new(RefCell::new(Box::new(|_| None))),
            calls: Rc::default(),
        }
    }

    pub async fn connect(&self, user: User) -> Rancher {
        Rancher::connect(Connection(self.clone(), user)).await.unwrap()
    }

    pub fn world(&self) -> RefMut<'_, World> {
        self.world.borrow_mut()
    }

    /// Decides the fate of every request from now on, and forgets the earlier ones.
    pub fn script(&self, script: impl FnMut(&Call) -> Option<Fault> + 'static) {
        *self.script.borrow_mut() = Box::new(script);
        self.calls.borrow_mut().clear();
    }

    /// Has the next requests meet these faults in turn.
    pub fn fail(&self, is_meant: fn(&Call) -> bool, faults: &[Fault]) {
        let mut faults = Vec::from(faults).into_iter();
        self.script(move |call| if is_meant(call) { faults.next() } else { None });
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.borrow().clone()
    }
}

impl Call {
    pub fn is_write(&self) -> bool {
        self.method != "GET"
    }
}

impl Transport for Connection {
    fn send<'a>(&'a self, request: &'a Request) -> LocalBoxFuture<'a, Result<Response>> {
        let Self(fake, user) = self;
        Box::pin(async move {
            let call = Call { user: *user, method: request.method, path: request.path.clone(), time: Instant::now() };
            let fault = fake.script.borrow_mut()(&call);
            fake.calls.borrow_mut().push(call);
            sleep(LATENCY + if let Some(Fault::Slow(delay)) = fault { delay } else { Duration::ZERO }).await;
            let (status, body) = match fault {
                Some(Fault::Status(status)) => (status, json!({})),
                Some(Fault::RetryAfter(_)) => (429, json!({})),
                Some(Fault::LoggedOut | Fault::LostRequest) => (401, json!({})),
                _ => api::answer(&mut fake.world(), *user, request),
            };
            sleep(LATENCY).await;
            if matches!(fault, Some(Fault::LostRequest | Fault::LostAnswer)) {
                return Err(Error::Unreachable("the connection was reset".into(), None));
            }
            let retry_after =
                if let Some(Fault::RetryAfter(seconds)) = fault { Some(seconds.to_string()) } else { None };
            Ok(Response { status, login: None, retry_after, date: Some(world::DATE.into()), body: body.to_string() })
        })
    }

    fn subscribe<'a>(&'a self, _: &'a str, _: Vec<String>) -> LocalBoxFuture<'a, Result<Messages>> {
        Box::pin(future::ready(Err(Error::Unreachable("it has no WebSocket".into(), None))))
    }

    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'static, ()> {
        Box::pin(sleep(duration))
    }

    fn login_advice(&self) -> &'static str {
        "log in again"
    }
}
