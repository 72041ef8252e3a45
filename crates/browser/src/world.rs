//! One document's isolated world, where the page scripts run unseen by the page.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::protocol::{Channel, Reply, Text};
use crate::{Error, ErrorKind, Result};

/// `page/engine.js` and all that it imports, as `scripts/bundle` joins them.
pub(crate) const ENGINE: &str = include_str!("../bundle/engine.js");
pub(crate) const WORLD: &str = "webtiller";
const OBJECT_GROUP: &str = "webtiller";

/// An element, by the key that its document's engine gave it.
#[derive(Clone)]
pub(crate) struct Node {
    pub world: Arc<World>,
    pub key: u64,
}

impl Node {
    pub fn sibling(&self, key: u64) -> Self {
        self.world.node(key)
    }

    pub fn is_in(&self, world: &Arc<World>) -> bool {
        Arc::ptr_eq(&self.world, world)
    }

    /// Its own document's world, and those on the way up to the top one.
    pub fn worlds(&self) -> Vec<Arc<World>> {
        let outer = self.world.owners().into_iter().map(|owner| owner.world);
        [self.world.clone()].into_iter().chain(outer).collect()
    }

    /// As [`World::call`], for a function that takes only the element.
    pub fn call<T: DeserializeOwned>(
        &self,
        name: &str,
    ) -> impl Future<Output = Result<T>> + use<T> {
        self.world.call(name, json!([self.key]))
    }
}

pub(crate) struct World {
    pub frame: String,
    pub channel: Channel,
    context: i64,
    /// Calls go to this object and not to the context, whose number a new process would reuse.
    engine: String,
    /// The parent document and the key of the element in it that holds this one.
    owner: OnceLock<(Weak<World>, u64)>,
    /// The frame id behind each frame element's key.
    frames: Mutex<HashMap<u64, String>>,
    /// Set when a call finds the document gone, since a new pop-up may not report navigating.
    gone: Arc<AtomicBool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome<T> {
    Ok(T),
    Refused(Error),
}

impl World {
    pub async fn create(channel: Channel, frame: &str) -> Result<Self> {
        let world = json!({"frameId": frame, "worldName": WORLD});
        let created = channel.call("Page.createIsolatedWorld", world).await?;
        let context = created["executionContextId"].as_i64().unwrap_or_default();
        let install = json!({"expression": ENGINE, "contextId": context});
        let engine = script_result(channel.call("Runtime.evaluate", install).await?)?;
        Ok(Self {
            frame: frame.to_owned(),
            channel,
            context,
            engine: engine.text("objectId").to_owned(),
            owner: OnceLock::new(),
            frames: Mutex::default(),
            gone: Arc::default(),
        })
    }

    /// Stands for a document that was left before it could be reached.
    pub fn departed(channel: Channel, frame: &str) -> Arc<Self> {
        let (context, engine, owner, frames) = Default::default();
        let gone = Arc::new(true.into());
        Arc::new(Self { frame: frame.to_owned(), channel, context, engine, owner, frames, gone })
    }

    /// Of the files that a person has last chosen in this document.
    pub async fn path_of_heard_file(&self, index: usize) -> Result<std::path::PathBuf> {
        let file =
            script_result(self.invoke("heardFile", json!([{"value": index}]), json!({})).await?)?;
        Ok(self
            .channel
            .call("DOM.getFileInfo", json!({"objectId": file["objectId"]}))
            .await?
            .text("path")
            .into())
    }

    pub fn node(self: &Arc<Self>, key: u64) -> Node {
        Node { world: self.clone(), key }
    }

    pub fn is_gone(&self) -> bool {
        self.gone.load(Ordering::Relaxed)
    }

    pub fn set_owner(&self, owner: &Node) {
        self.owner.get_or_init(|| (Arc::downgrade(&owner.world), owner.key));
    }

    /// The frame elements between this document and the top one, innermost first.
    pub fn owners(&self) -> Vec<Node> {
        let owner_of = |world: &Self| {
            world.owner.get().and_then(|(parent, key)| Some(parent.upgrade()?.node(*key)))
        };
        std::iter::successors(owner_of(self), |owner| owner_of(&owner.world)).collect()
    }

    /// Calls a function of `engine.js`. The request is sent at once, so calls can be pipelined.
    pub fn call<T: DeserializeOwned>(
        &self,
        name: &str,
        arguments: Value,
    ) -> impl Future<Output = Result<T>> + use<T> {
        let options = json!({"awaitPromise": true, "returnByValue": true});
        let reply = self.invoke("call", json!([{"value": name}, {"value": arguments}]), options);
        let gone = self.gone.clone();
        async move {
            let reply =
                reply.await.inspect_err(|error| gone.store(error.document_gone, Ordering::Relaxed));
            match serde_json::from_str(script_result(reply?)?.text("value"))? {
                Outcome::Ok(value) => Ok(value),
                Outcome::Refused(error) => Err(error),
            }
        }
    }

    pub fn tell(&self, name: &str, arguments: Value) {
        drop(self.call::<()>(name, arguments));
    }

    pub async fn next_frame(&self) -> Result<()> {
        self.call::<Value>("nextFrame", json!([])).await.map(drop)
    }

    fn invoke(&self, method: &str, arguments: Value, mut options: Value) -> Reply {
        options["functionDeclaration"] =
            format!("function (...values) {{ return this.{method}(...values) }}").into();
        options["objectId"] = self.engine.as_str().into();
        options["arguments"] = arguments;
        options["objectGroup"] = OBJECT_GROUP.into();
        self.channel.call("Runtime.callFunctionOn", options)
    }

    /// Lets the page collect the nodes that were lent to the protocol.
    pub fn release_objects(&self) {
        self.channel.tell("Runtime.releaseObjectGroup", json!({"objectGroup": OBJECT_GROUP}));
    }

    /// The protocol's description of an element.
    pub async fn describe(&self, key: u64) -> Result<Value> {
        let options = json!({"serializationOptions": {"serialization": "deep", "maxDepth": 0}});
        let node = script_result(self.invoke("nodeOf", json!([{"value": key}]), options).await?);
        let node =
            node.map_err(|_| Error::new(ErrorKind::StaleElement, "it is no longer on the page"))?;
        let id = &node["deepSerializedValue"]["value"]["backendNodeId"];
        Ok(self.channel.call("DOM.describeNode", json!({"backendNodeId": id})).await?["node"]
            .take())
    }

    /// The size of each file as the browser reads it, or -1.
    pub async fn sizes_of(&self, files: &[String]) -> Result<Vec<i64>> {
        let probe = script_result(self.invoke("makeProbe", json!([]), json!({})).await?)?;
        let given = json!({"files": files, "objectId": probe["objectId"]});
        self.channel.call("DOM.setFileInputFiles", given).await?;
        self.call("probedSizes", json!([])).await
    }

    /// The id of the frame that an element holds, if it holds one.
    pub async fn frame_in(&self, key: u64) -> Result<Option<String>> {
        if let Some(frame) = self.frames.lock().get(&key) {
            return Ok(Some(frame.clone()));
        }
        let frame = self.describe(key).await?["frameId"].as_str().map(str::to_owned);
        self.release_objects();
        self.frames.lock().extend(frame.clone().map(|frame| (key, frame)));
        Ok(frame)
    }

    pub fn forget_frame(&self, frame: &str) {
        self.frames.lock().retain(|_, id| id != frame);
    }

    /// Hands the engine the closed shadow roots of the hosts that it suspects. Says if any were.
    pub async fn open_closed_roots(&self) -> Result<bool> {
        let depth = json!({"includeShadowTree": "all", "maxNodeDepth": 0});
        let options = json!({"serializationOptions": {"serialization": "deep", "maxDepth": 1, "additionalParameters": depth}});
        let hosts = script_result(self.invoke("takeSuspects", json!([]), options).await?)?;
        let mut found = false;
        for host in hosts["deepSerializedValue"]["value"].as_array().into_iter().flatten() {
            let root = &host["value"]["shadowRoot"]["value"];
            if root["mode"] == "closed" {
                let wanted = json!({"backendNodeId": root["backendNodeId"], "executionContextId": self.context, "objectGroup": OBJECT_GROUP});
                let node = self.channel.call("DOM.resolveNode", wanted).await?;
                let arguments = json!([{"objectId": node["object"]["objectId"]}]);
                drop(self.invoke("adoptRoot", arguments, json!({})));
                found = true;
            }
        }
        self.release_objects();
        Ok(found)
    }

    /// As `open_closed_roots`, for the whole document and for roots within roots.
    pub async fn open_all_closed_roots(&self) -> Result<()> {
        while self.call::<bool>("suspectAll", json!([])).await? && self.open_closed_roots().await? {
        }
        Ok(())
    }
}

fn script_result(mut reply: Value) -> Result<Value> {
    let Some(details) = reply.get("exceptionDetails") else { return Ok(reply["result"].take()) };
    let cause = details["exception"].text("description");
    Err(Error::protocol(format!(
        "webtiller's script failed on this page; please report it: {cause}"
    )))
}
