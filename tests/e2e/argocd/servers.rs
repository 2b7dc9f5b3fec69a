//! A real Argo CD on loopback. It has no controller, so it renders Applications and deploys nothing.
//!
//! The `argocd` program holds all of Argo CD's servers, and `ARGOCD_BINARY_NAME` picks one.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::pod::Pod;
use super::{items, named};
use crate::support::api_server::ApiServer;
use crate::support::{Sandbox, Server, free_port, wait_until};

pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";

/// What Argo CD stores its state in. It is slow to start, so one serves several installations in turn.
pub struct Cluster {
    api_server: ApiServer,
    redis_port: u16,
    _redis: Server,
    sandbox: Sandbox,
}

impl Cluster {
    pub fn start() -> Self {
        let sandbox = Sandbox::new();
        let redis_port = free_port();
        let port = redis_port.to_string();
        let redis = Server::start(sandbox.command("redis-server").args([
            "--bind",
            "127.0.0.1",
            "--port",
            &port,
            "--save",
            "",
        ]));
        let cluster = Self { api_server: ApiServer::start(&sandbox), redis_port, _redis: redis, sandbox };
        // Argo CD's own definitions only add validation, so these take any content.
        let schema =
            json!({ "openAPIV3Schema": { "type": "object", "x-kubernetes-preserve-unknown-fields": true } });
        let definitions = ["Application", "ApplicationSet", "AppProject"].map(|kind| {
            let plural = format!("{}s", kind.to_lowercase());
            json!({
                "apiVersion": "apiextensions.k8s.io/v1",
                "kind": "CustomResourceDefinition",
                "metadata": { "name": format!("{plural}.argoproj.io") },
                "spec": {
                    "group": "argoproj.io",
                    "scope": "Namespaced",
                    "names": { "kind": kind, "plural": plural },
                    "versions": [{ "name": "v1alpha1", "served": true, "storage": true, "schema": schema }],
                },
            })
        });
        cluster.create("default", &definitions);
        cluster.kubectl("wait --for condition=established --timeout 120s crd --all");
        cluster
    }

    fn kubectl(&self, arguments: &str) {
        self.sandbox.sh(&format!("kubectl --kubeconfig {} {arguments}", self.api_server.kubeconfig)).ok();
    }

    pub fn create(&self, namespace: &str, resources: &[Value]) {
        self.sandbox.write(
            "list.json",
            json!({ "apiVersion": "v1", "kind": "List", "items": resources }).to_string(),
        );
        self.kubectl(&format!("create --validate=false --namespace {namespace} -f list.json"));
    }

    fn redis(&self, words: &[&str]) -> String {
        let mut command = self.sandbox.command("redis-cli");
        let output = command
            .args(["-h", "127.0.0.1", "-p", &self.redis_port.to_string()])
            .args(words)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}

pub struct ArgoCd<'a> {
    cluster: &'a Cluster,
    api_port: u16,
    applications: usize,
    /// Holds the pod and the servers' logs.
    pub folder: PathBuf,
    servers: Vec<Server>,
}

impl<'a> ArgoCd<'a> {
    /// Runs the installation `resources` in a new `namespace`, with the key of `sandbox`.
    pub fn start(cluster: &'a Cluster, namespace: &str, resources: &[Value], sandbox: &Sandbox) -> Self {
        let labels = json!({ "app.kubernetes.io/part-of": "argocd" });
        let mut settings = vec![
            json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": namespace } }),
            json!({
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": { "name": "argocd-secret", "labels": labels },
                "stringData": { "server.secretkey": "test" },
            }),
            named(resources, "argocd-cm").unwrap().clone(),
        ];
        for name in
            ["argocd-rbac-cm", "argocd-tls-certs-cm", "argocd-ssh-known-hosts-cm", "argocd-gpg-keys-cm"]
        {
            settings.push(json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": name, "labels": labels } }));
        }
        cluster.create(namespace, &settings);

        let [api_port, api_metrics, repo_port, repo_metrics] = [(); 4].map(|()| free_port());
        let mut argo =
            Self { cluster, api_port, applications: 0, folder: sandbox.outside("pod"), servers: Vec::new() };
        let pod = Pod::initialize(sandbox, resources, argo.folder.clone());
        let common = format!(
            "--address 127.0.0.1 --metrics-address 127.0.0.1 --redis 127.0.0.1:{} --redis-compress none",
            cluster.redis_port
        );
        argo.spawn(
            "repo-server",
            pod.container("argocd-repo-server").unwrap().command("argocd"),
            &format!(
                "{common} --port {repo_port} --metrics-port {repo_metrics} --disable-tls
                 --plugin-use-manifest-generate-paths"
            ),
        );
        if let Some(sidecar) = pod.container("unsops") {
            let flags = format!("--config-dir-path {}", sidecar.translate("/home/argocd/cmp-server/config"));
            argo.spawn("cmp-server", sidecar.command("argocd"), &flags);
            let socket = PathBuf::from(sidecar.translate("/home/argocd/cmp-server/plugins/unsops.sock"));
            wait_until("the sidecar listens", || socket.exists());
        }
        argo.spawn(
            "server",
            cluster.sandbox.command("argocd"),
            &format!(
                "{common} --port {api_port} --metrics-port {api_metrics} --insecure --disable-auth
                 --namespace {namespace} --repo-server 127.0.0.1:{repo_port} --repo-server-plaintext
                 --dex-server 127.0.0.1:1"
            ),
        );
        wait_until("the repo-server listens", || TcpStream::connect(("127.0.0.1", repo_port)).is_ok());
        wait_until("Argo CD is ready", || argo.call("GET", "projects/default", "").is_ok());
        argo
    }

    fn spawn(&mut self, name: &str, mut command: Command, flags: &str) {
        let log = File::create(self.folder.join(format!("{name}.log"))).unwrap();
        command
            .args(flags.split_whitespace())
            .env("ARGOCD_BINARY_NAME", format!("argocd-{name}"))
            .env("ARGOCD_GPG_ENABLED", "false")
            .env("GRPC_ENABLE_TXT_SERVICE_CONFIG", "false")
            .env("HTTP_PROXY", "http://127.0.0.1:1")
            // With these two, `kubernetes.default.svc` means the API server of the test.
            .env("ARGOCD_FAKE_IN_CLUSTER", "true")
            .env("KUBECONFIG", &self.cluster.api_server.kubeconfig)
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        self.servers.push(Server(command.spawn().unwrap()));
    }

    /// The resources of an Application, or Argo CD's message. `fields` is YAML with its `spec` and any `metadata`.
    pub fn render(&mut self, fields: &str) -> Result<Vec<Value>, String> {
        self.applications += 1;
        let name = format!("app-{}", self.applications);
        let mut application: Value = serde_yaml::from_str(fields).unwrap();
        application["metadata"]["name"] = json!(name);
        application["spec"]["project"] = json!("default");
        application["spec"]["destination"] =
            json!({ "server": "https://kubernetes.default.svc", "namespace": "shop" });
        let mut sources = self.manifests(&application)?;
        sources.iter_mut().flatten().for_each(untrack);
        sources.sort_by_key(|resources| json!(resources).to_string());
        Ok(sources.concat())
    }

    /// The Applications that `set` gives, or Argo CD's message.
    pub fn generate(&self, set: &Value) -> Result<Vec<Value>, String> {
        let answer =
            self.call("POST", "applicationsets/generate", &json!({ "applicationSet": set }).to_string())?;
        Ok(items(&answer["applications"]).to_vec())
    }

    /// What the repo-server gives for each source of `application`, whose name must be new. The sources are in no order.
    pub fn manifests(&self, application: &Value) -> Result<Vec<Vec<Value>>, String> {
        let name = application["metadata"]["name"].as_str().unwrap();
        self.call("POST", "applications?validate=false", &application.to_string())?;
        wait_until("Argo CD knows the Application", || {
            named(items(&self.call("GET", "applications", "").unwrap()["items"]), name).is_some()
        });

        self.cluster.redis(&["flushall"]);
        let answer = self.call("GET", &format!("applications/{name}/manifests"), "")?;
        // The API hides the values of Secrets, but Redis holds the repo-server's whole answer for each source.
        let mut sources = Vec::new();
        for key in self.cluster.redis(&["keys", "mfst|*"]).trim().lines() {
            let entry: Value = serde_json::from_str(&self.cluster.redis(&["get", key])).unwrap();
            let parse = |manifest: &Value| serde_json::from_str(manifest.as_str().unwrap()).unwrap();
            sources.push(Vec::from_iter(items(&entry["manifestResponse"]["manifests"]).iter().map(parse)));
        }
        assert_eq!(sources.concat().len(), items(&answer["manifests"]).len(), "{answer}");
        Ok(sources)
    }

    fn call(&self, method: &str, path: &str, body: &str) -> Result<Value, String> {
        let reply = self.exchange(method, path, body).map_err(|error| error.to_string())?;
        match reply.split_once("\r\n\r\n") {
            Some((head, body)) if head.starts_with("HTTP/1.0 200") => Ok(serde_json::from_str(body).unwrap()),
            _ => Err(reply),
        }
    }

    fn exchange(&self, method: &str, path: &str, body: &str) -> io::Result<String> {
        let mut stream = TcpStream::connect(("127.0.0.1", self.api_port))?;
        stream.set_read_timeout(Some(Duration::from_secs(120)))?;
        let headers = format!("content-type: application/json\r\ncontent-length: {}", body.len());
        stream
            .write_all(format!("{method} /api/v1/{path} HTTP/1.0\r\n{headers}\r\n\r\n{body}").as_bytes())?;
        let mut reply = String::new();
        stream.read_to_string(&mut reply)?;
        Ok(reply)
    }

    /// All that the servers have logged.
    pub fn logs(&self) -> String {
        let logs =
            ["server", "repo-server", "cmp-server"].map(|name| self.folder.join(format!("{name}.log")));
        logs.iter().filter_map(|path| fs::read_to_string(path).ok()).collect()
    }
}

impl Drop for ArgoCd<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.logs());
        }
    }
}

/// Removes the annotation that holds the name of the resource's Application.
fn untrack(resource: &mut Value) {
    resource["metadata"]["annotations"].as_object_mut().unwrap().remove(TRACKING_ID);
}
