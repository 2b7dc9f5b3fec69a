//! Random resources and patches. Names come from small sets, so that lists overlap.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{one_in, pick};

pub struct Generator {
    pub rng: Rng,
    /// Patches may hold nulls and directives.
    pub is_patch: bool,
}

impl Generator {
    /// `shape` picks the kind; a patch must be given its resource's.
    pub fn resource(&mut self, shape: u8, name: &str) -> Value {
        let template = json!({ "metadata": self.metadata(), "spec": self.pod_spec() });
        let (api_version, kind, spec) = match shape {
            0 => ("v1", "Pod", self.pod_spec()),
            1 => ("apps/v1", "Deployment", self.map(json!({ "replicas": 2, "template": template }))),
            2 => (
                "apps/v1",
                "StatefulSet",
                json!({ "template": template, "volumeClaimTemplates": self.list("name", &["a", "b"], Self::values) }),
            ),
            3 => ("batch/v1", "CronJob", json!({ "jobTemplate": { "spec": { "template": template } } })),
            4 => ("v1", "Service", json!({ "ports": self.ports("port"), "selector": self.values() })),
            5 => ("example.com/v1", "Deployment", json!({ "template": template })),
            _ => (
                "example.com/v1",
                "Release",
                json!({ "values": self.values(), "items": self.list("name", &["a", "b"], Self::values) }),
            ),
        };
        let mut metadata = self.metadata();
        metadata["name"] = name.into();
        json!({ "apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec })
    }

    /// JSON6902 operations on places that `resource` has, and now and then on one that it has not.
    pub fn operations(&mut self, resource: &Value) -> Value {
        let mut places = Vec::new();
        pointers(&resource["spec"], "/spec", &mut places);
        let operation = |_| {
            let (place, from) = (self.rng.choice(&places).unwrap(), self.rng.choice(&places).unwrap());
            let parent = place.rsplit_once('/').unwrap().0;
            let beside = format!(
                "{parent}/{}",
                if resource.pointer(parent).unwrap().is_array() {
                    pick(&mut self.rng, &["-", "-1", "0"])
                } else {
                    "new~1key"
                }
            );
            match self.rng.u8(..8) {
                0 | 1 => json!({ "op": "add", "path": beside, "value": self.values() }),
                2 => json!({ "op": "replace", "path": place, "value": self.scalar() }),
                3 => {
                    json!({ "op": "replace", "path": beside.trim_end_matches('-').trim_end_matches('/'), "value": self.values() })
                }
                4 => json!({ "op": "remove", "path": place }),
                5 => json!({ "op": "copy", "from": from, "path": beside }),
                6 => json!({ "op": "move", "from": from, "path": "/spec/moved" }),
                _ => json!({ "op": "test", "path": place, "value": resource.pointer(place) }),
            }
        };
        (0..2).map(operation).collect()
    }

    fn metadata(&mut self) -> Value {
        let finalizers: Vec<&str> = self.some(&["a.io/x", "b.io/y", "c.io/z"]);
        let labels: Value = self
            .some(&["tier", "team"])
            .into_iter()
            .map(|key| (key, pick(&mut self.rng, &["web", "1"])))
            .collect();
        let labels = if self.is_patch { self.fields(labels) } else { labels };
        let owners = self.list("uid", &["u1", "u2"], |_| json!({}));
        self.fields(json!({ "labels": labels, "finalizers": finalizers, "ownerReferences": owners }))
    }

    fn pod_spec(&mut self) -> Value {
        let spec = json!({
            "containers": self.list("name", &["app", "proxy", "log"], Self::container),
            "initContainers": self.list("name", &["init", "app"], Self::container),
            "volumes": self.list("name", &["data", "config"], |own| own.map(json!({ "emptyDir": {}, "secret": { "secretName": "s" } }))),
            "imagePullSecrets": self.list("name", &["r1", "r2"], |_| json!({})),
            "hostAliases": self.list("ip", &["127.0.0.2", "127.0.0.3"], |own| json!({ "hostnames": own.some(&["a", "b"]) })),
            "tolerations": self.list("key", &["t1", "t2"], Self::values),
            "nodeSelector": self.values(),
        });
        self.map(spec)
    }

    fn container(&mut self) -> Value {
        let container = json!({
            "image": pick(&mut self.rng, &["app:1", "app:2"]),
            "args": self.some(&["-v", "run", "3"]),
            "env": self.list("name", &["A", "B", "C"], |own| json!({ "value": own.scalar() })),
            "volumeMounts": self.list("mountPath", &["/a", "/b"], Self::values),
            "ports": self.ports("containerPort"),
            "resources": self.values(),
        });
        self.fields(container)
    }

    fn ports(&mut self, key: &str) -> Value {
        let protocols: &[&str] = [&[""][..], &["TCP", "UDP"], &["", "TCP", "UDP"]][self.rng.usize(..3)];
        let all: Vec<(u16, &str)> = [53, 80]
            .into_iter()
            .flat_map(|port| protocols.iter().map(move |protocol| (port, *protocol)))
            .collect();
        let mut chosen = self.some(&all);
        // Within one list, a port without a protocol beside the same port with one is a duplicate.
        let qualified: Vec<u16> =
            chosen.iter().filter(|(_, protocol)| !protocol.is_empty()).map(|(port, _)| *port).collect();
        chosen.retain(|(port, protocol)| !protocol.is_empty() || !qualified.contains(port));
        let port = |(number, protocol): (u16, &str)| {
            let mut port = json!({ key: number, "name": pick(&mut self.rng, &["dns", "http", "x"]) });
            if !protocol.is_empty() {
                port["protocol"] = protocol.into();
            }
            self.directed(port)
        };
        chosen.into_iter().map(port).collect()
    }

    fn values(&mut self) -> Value {
        let nested = json!({ "x": self.scalar(), "y": self.scalar() });
        let values = json!({ "a": self.scalar(), "b": self.scalar(), "list": self.some(&["p", "q"]), "nested": self.map(nested) });
        self.map(values)
    }

    fn scalar(&mut self) -> Value {
        [
            json!("text"),
            json!("other"),
            json!("3"),
            json!("true"),
            json!(""),
            json!(7),
            json!(1.5),
            json!(false),
            json!("a\nb\n"),
        ][self.rng.usize(..9)]
        .clone()
    }

    fn some<T: Copy>(&mut self, choices: &[T]) -> Vec<T> {
        let mut chosen: Vec<T> = choices.iter().copied().filter(|_| self.rng.bool()).collect();
        self.rng.shuffle(&mut chosen);
        chosen
    }

    fn list(&mut self, key: &str, names: &[&str], item: fn(&mut Self) -> Value) -> Value {
        let mut items = Vec::new();
        for name in self.some(names) {
            let mut item = item(self);
            item[key] = name.into();
            items.push(self.directed(item));
        }
        if self.is_patch && one_in(&mut self.rng, 60) {
            items.push(json!({ "$patch": pick(&mut self.rng, &["replace", "delete", "merge"]) }));
        }
        items.into()
    }

    /// Some of the fields, a few of them null.
    fn fields(&mut self, mut map: Value) -> Value {
        map.as_object_mut().unwrap().retain(|_, value| {
            if one_in(&mut self.rng, if self.is_patch { 10 } else { 40 }) {
                *value = Value::Null;
            }
            !one_in(&mut self.rng, 3)
        });
        map
    }

    fn map(&mut self, map: Value) -> Value {
        let map = self.fields(map);
        self.directed(map)
    }

    fn directed(&mut self, mut map: Value) -> Value {
        if self.is_patch && one_in(&mut self.rng, 10) {
            map["$patch"] = pick(&mut self.rng, &["replace", "delete", "merge"]).into();
        }
        map
    }
}

fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    let items =
        value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    for (step, child) in
        items.chain(value.as_object().into_iter().flatten().map(|(key, child)| (key.clone(), child)))
    {
        found.push(format!("{at}/{step}"));
        pointers(child, &format!("{at}/{step}"), found);
    }
    if found.is_empty() {
        found.push("/spec/missing".to_owned());
    }
}
