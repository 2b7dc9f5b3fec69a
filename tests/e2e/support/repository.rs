//! A repository of many apps, written twice: `plain/` and `encrypted/`.
//!
//! Each app has a Deployment, a Service, an encrypted Secret and an encrypted dotenv generator. The
//! overlay `prod` patches every fourth Secret with an encrypted patch. `function` is `prod` plus the function.

use super::{GUARD, Sandbox, VALUES_ONLY, function_config};

pub fn write(sandbox: &Sandbox, apps: usize) {
    let mut overlay = String::from("namespace: prod\nresources:\n");
    let mut patches = String::from("patches:\n");
    for app in (0..apps).map(|index| format!("app{index}")) {
        let variables: String =
            (0..8).map(|index| format!("VAR{index}=pw-{app}-{index}-0123456789abcdef\n")).collect();
        let kustomization = format!(
            "resources: [workload.yaml, secret.sops.yaml]\nsecretGenerator:\n- name: {app}-env\n  envs: [app.sops.env]\n"
        );
        sandbox.write(format!("plain/apps/{app}/workload.yaml"), WORKLOAD.replace("APP", &app));
        sandbox.write(format!("plain/apps/{app}/secret.sops.yaml"), secret(&app, 8, "base"));
        sandbox.write(format!("plain/apps/{app}/app.sops.env"), variables);
        sandbox.write(format!("plain/apps/{app}/kustomization.yaml"), kustomization);
        overlay += &format!("- ../apps/{app}\n");
    }
    for app in (0..apps).step_by(4).map(|index| format!("app{index}")) {
        sandbox.write(format!("plain/prod/{app}.sops.yaml"), secret(&app, 2, "prod"));
        patches += &format!("- path: {app}.sops.yaml\n");
    }
    sandbox.write("plain/prod/kustomization.yaml", overlay + &patches);
    let encrypt = "xargs -P 4 -n 1 sops encrypt --in-place --age $AGE_A";
    sandbox.sh(&format!("cp -R plain encrypted; cd encrypted; ls apps/*/*.env | {encrypt}; ls apps/*/*.sops.yaml prod/*.sops.yaml | {encrypt} {VALUES_ONLY}")).ok();
    with_function(sandbox, "function", "unsops");
}

/// Copies `prod` to `name`, with `program` as its function.
pub fn with_function(sandbox: &Sandbox, name: &str, program: &str) {
    sandbox.sh(&format!("cd encrypted; cp -R prod {name}; echo 'transformers: [functions.yaml]' >> {name}/kustomization.yaml")).ok();
    let guard = if program == "unsops" { GUARD } else { "" };
    sandbox.write(
        format!("encrypted/{name}/functions.yaml"),
        function_config(guard).replace("path: unsops", &format!("path: {program}")),
    );
}

pub fn secret(app: &str, keys: usize, tag: &str) -> String {
    let values: String =
        (0..keys).map(|index| format!("  key{index}: pw-{tag}-{app}-{index}-0123456789abcdef\n")).collect();
    format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: {app}\nstringData:\n{values}")
}

pub const WORKLOAD: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: APP
spec:
  selector:
    matchLabels: {app: APP}
  template:
    metadata:
      labels: {app: APP}
    spec:
      containers:
      - name: main
        image: example.com/APP:1.0
        envFrom:
        - secretRef: {name: APP}
        - secretRef: {name: APP-env}
---
apiVersion: v1
kind: Service
metadata:
  name: APP
spec:
  selector: {app: APP}
  ports:
  - port: 80
";
