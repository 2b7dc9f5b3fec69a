//! Sets up the repo-server's pod as its Deployment describes it, with a folder in place of each container.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use super::{items, named};
use crate::support::{BINARY, Outcome, Sandbox};

/// The start of PATH in Argo CD's image.
const PROGRAM_FOLDERS: [&str; 2] = ["/usr/local/sbin", "/usr/local/bin"];

pub struct Pod<'a> {
    sandbox: &'a Sandbox,
    spec: &'a Value,
    folder: PathBuf,
}

impl<'a> Pod<'a> {
    /// Fills the volumes below `folder`, and runs the init containers.
    pub fn initialize(sandbox: &'a Sandbox, resources: &'a [Value], folder: PathBuf) -> Self {
        let spec = &named(resources, "argocd-repo-server").unwrap()["spec"]["template"]["spec"];
        let pod = Self { sandbox, spec, folder };
        for volume in items(&spec["volumes"]) {
            let folder = pod.volume(&volume["name"]);
            fs::create_dir_all(&folder).unwrap();
            if let Some(name) = volume["configMap"]["name"].as_str() {
                for (key, text) in named(resources, name).unwrap()["data"].as_object().unwrap() {
                    fs::write(folder.join(key), text.as_str().unwrap()).unwrap();
                }
            }
            // This is the Secret that the manual has its reader create.
            if volume["secret"]["secretName"] == "unsops-keys" {
                fs::copy(sandbox.var("SOPS_AGE_KEY_FILE"), folder.join("keys.txt")).unwrap();
            }
        }
        for spec in items(&spec["initContainers"]) {
            let container = pod.mount(spec);
            // A `command` replaces the image's entry point, which is unsops too.
            let arguments = items(&spec["command"]).iter().skip(1).chain(items(&spec["args"]));
            let mut command = container.command(BINARY);
            command.args(arguments.map(|word| container.translate(text(word))));
            Outcome::of("the init container", command.output().unwrap()).ok();
        }
        pod
    }

    pub fn container(&self, name: &str) -> Option<Container<'a>> {
        named(items(&self.spec["containers"]), name).map(|spec| self.mount(spec))
    }

    fn volume(&self, name: &Value) -> PathBuf {
        self.folder.join("volumes").join(text(name))
    }

    fn mount(&self, spec: &'a Value) -> Container<'a> {
        let container =
            Container { sandbox: self.sandbox, spec, root: self.folder.join(text(&spec["name"])) };
        for mount in items(&spec["volumeMounts"]) {
            let volume = self.volume(&mount["name"]);
            assert!(volume.is_dir(), "the pod has no volume for {mount}");
            let target = PathBuf::from(container.translate(text(&mount["mountPath"])));
            fs::create_dir_all(target.parent().unwrap()).unwrap();
            match mount["subPath"].as_str() {
                // Like a mounted file, and unlike a symbolic link, a hard link does not know its other name.
                Some(file) => fs::hard_link(volume.join(file), target).unwrap(),
                None => symlink(volume, target).unwrap(),
            }
        }
        container
    }
}

pub struct Container<'a> {
    sandbox: &'a Sandbox,
    spec: &'a Value,
    root: PathBuf,
}

impl Container<'_> {
    /// Moves an absolute path into the container's folder. Any other word stays as it is.
    pub fn translate(&self, word: &str) -> String {
        let Some(relative) = word.strip_prefix('/') else { return word.to_owned() };
        // Argo CD compares resolved paths with its temporary folder, so the link that stands for a mount must go.
        let path = self.root.join(relative);
        path.canonicalize().unwrap_or(path).display().to_string()
    }

    /// A command that finds unsops and its key only if the Deployment provides them.
    pub fn command(&self, program: &str) -> Command {
        let mut command = self.sandbox.command(program);
        let folders = PROGRAM_FOLDERS.map(|folder| self.translate(folder)).join(":");
        command
            .env_remove("SOPS_AGE_KEY_FILE")
            .env("PATH", format!("{folders}:{}", std::env::var("PATH").unwrap()))
            .env("HOME", self.translate("/home/argocd"))
            .env("TMPDIR", self.translate("/tmp"))
            .env("ARGOCD_ASK_PASS_SOCK", self.translate("/tmp/askpass.sock"))
            .env("ARGOCD_PLUGINSOCKFILEPATH", self.translate("/home/argocd/cmp-server/plugins"))
            .env("ARGOCD_SSH_DATA_PATH", self.translate("/app/config/ssh"))
            .env("ARGOCD_TLS_DATA_PATH", self.translate("/app/config/tls"));
        for variable in items(&self.spec["env"]) {
            command.env(text(&variable["name"]), self.translate(text(&variable["value"])));
        }
        command
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
