//! A real Kubernetes API server on loopback, with its etcd.

use serde_json::json;

use super::{Sandbox, Server, free_port, wait_until};

pub struct ApiServer {
    /// The path of a kubeconfig that may do everything.
    pub kubeconfig: String,
    _servers: [Server; 2],
}

impl ApiServer {
    /// Needs `etcd`, `kube-apiserver`, `kubectl` and `openssl`.
    pub fn start(sandbox: &Sandbox) -> Self {
        let [client, peer, port] = [(); 3].map(|()| free_port());
        sandbox.write(sandbox.outside("api/tokens"), "token,admin,1,system:masters\n");
        let folder = sandbox.outside("api");
        sandbox.sh(&format!("openssl genrsa -out {}/sa.key 2048 2>&1", folder.display())).ok();
        let etcd = format!(
            "etcd --listen-client-urls http://127.0.0.1:{client} --advertise-client-urls http://127.0.0.1:{client}
             --listen-peer-urls http://127.0.0.1:{peer} --initial-advertise-peer-urls http://127.0.0.1:{peer}
             --initial-cluster default=http://127.0.0.1:{peer}"
        );
        let api = format!(
            "kube-apiserver --etcd-servers http://127.0.0.1:{client} --bind-address 127.0.0.1 --secure-port {port}
             --advertise-address 127.0.0.1 --endpoint-reconciler-type none --cert-dir certs --token-auth-file tokens
             --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer https://127.0.0.1
             --service-account-key-file sa.key --service-account-signing-key-file sa.key"
        );
        let servers = [etcd, api].map(|line| {
            let words: Vec<&str> = line.split_whitespace().collect();
            Server::start(sandbox.command(words[0]).args(&words[1..]).current_dir(&folder))
        });

        let cluster = json!({ "server": format!("https://127.0.0.1:{port}"), "certificate-authority": "certs/apiserver.crt" });
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{ "name": "test", "cluster": cluster }],
            "users": [{ "name": "test", "user": { "token": "token" } }],
            "contexts": [{ "name": "test", "context": { "cluster": "test", "user": "test" } }],
            "current-context": "test",
        });
        let kubeconfig = folder.join("kubeconfig").display().to_string();
        sandbox.write(&kubeconfig, config.to_string());
        wait_until("the API server is ready", || {
            sandbox.sh(&format!("kubectl --kubeconfig {kubeconfig} get namespace default")).succeeded()
        });
        Self { kubeconfig, _servers: servers }
    }
}
