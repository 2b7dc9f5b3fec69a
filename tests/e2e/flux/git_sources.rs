//! GitRepositories that are not the working tree. The real `git http-backend` serves them on loopback.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::releases::{release, write_chart};
use super::{
    DECRYPTION, checkout, config_map, find, kustomization, names, rendered, rendered_with_warning, secret,
    source, variables_from,
};
use crate::diff::{commit, shown};
use crate::support::mock::{Fault, Mock, Reply, Request};
use crate::support::{Sandbox, VALUES_ONLY, snapshot};

tests! {
    each_kind_of_ref_is_fetched: ["kustomize"],
    another_ref_of_this_repository_comes_from_the_clone: ["kustomize"],
    a_commit_is_fetched_once_even_by_runs_at_the_same_time: ["kustomize"],
    a_faulty_server_gives_a_gap_and_leaves_no_cache: ["kustomize"],
    submodules_come_only_on_request: ["kustomize"],
    nothing_is_fetched_that_is_forbidden_or_not_needed: ["kustomize"],
    a_secret_in_an_address_reaches_no_file_and_no_message: ["kustomize", "sops"],
    a_diff_follows_a_new_ref_and_sends_no_secret_away: ["kustomize", "sops"],
    a_chart_is_fetched_and_gets_its_commit: ["kustomize", "helm"],
}

/// Answers as git's own server does, for the repositories in `../served`.
fn backend(sandbox: &Sandbox) -> impl Fn(&Request) -> Reply + Send + Sync + use<> {
    let root = sandbox.outside("served");
    move |request| {
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let variables = [
            ("GIT_PROJECT_ROOT", root.to_str().unwrap()),
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("GIT_PROTOCOL", request.header("git-protocol")),
            ("CONTENT_TYPE", request.header("content-type")),
            ("REQUEST_METHOD", &request.method),
            ("PATH_INFO", path),
            ("QUERY_STRING", query),
        ];
        let mut command = Command::new("git");
        command
            .arg("http-backend")
            .envs(variables)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut git = command.spawn().unwrap();
        git.stdin.take().unwrap().write_all(request.body.as_bytes()).unwrap();
        let output = git.wait_with_output().unwrap().stdout;
        let body = output[output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4..].to_vec();
        match (output.starts_with(b"Status: 404"), &*request.method) {
            (true, _) => (404, "").into(),
            (_, "GET") => Reply::file(body, "application/x-git-upload-pack-advertisement"),
            _ => Reply::file(body, "application/x-git-upload-pack-result"),
        }
    }
}

/// Makes `../served/blog`, in which the ConfigMap `blog` says which commit it is from. The last one is on `main`.
fn blog(sandbox: &Sandbox) {
    sandbox.sh("git init -qb master ../served/blog").ok();
    for (version, then) in [
        ("one", "git tag -am one v1.0.0"),
        ("two", "git tag 1.1.0"),
        ("three", "git tag v2.0.0-rc.1; git switch -qc main"),
        ("four", "true"),
    ] {
        sandbox.write("../served/blog/blog/a.yaml", config_map("blog", &format!("{{version: {version}}}")));
        sandbox.sh(&format!("cd ../served/blog; git add -A; git commit -qm {version}; {then}")).ok();
    }
}

/// Has the cluster apply the folder `blog` from `url`. `spec` holds further lines of the source's spec.
fn use_source(sandbox: &Sandbox, url: &str, spec: &str) {
    let user = kustomization("blog", "sourceRef: {kind: GitRepository, name: blog}");
    sandbox
        .write("cluster/blog.yaml", source("GitRepository", "blog", &format!("url: {url}\n{spec}")) + &user);
}

fn served() -> (Sandbox, Mock, String) {
    let sandbox = checkout(&[]);
    blog(&sandbox);
    let server = Mock::start(backend(&sandbox));
    let url = format!("{}/blog", server.url);
    (sandbox, server, url)
}

#[track_caller]
fn version(sandbox: &Sandbox, flags: &str) -> String {
    find(&rendered(sandbox, &format!("cluster {flags}")), "blog")["data"]["version"]
        .as_str()
        .unwrap()
        .to_owned()
}

fn each_kind_of_ref_is_fetched() {
    let (sandbox, _server, url) = served();
    let second = sandbox.sh("git -C ../served/blog rev-parse 1.1.0").ok();
    for (reference, expected) in [
        ("", "three"),
        ("branch: main", "four"),
        ("branch: main, tag: v1.0.0", "one"),
        ("tag: v1.0.0, semver: '>=1.0.0'", "one"),
        ("branch: main, semver: '>=1.0.0'", "two"),
        ("name: 'refs/tags/v1.0.0^{}'", "one"),
        ("semver: '>=1.0.0-0'", "three"),
        ("semver: 1.x, name: refs/heads/main", "four"),
        (&format!("name: refs/heads/main, commit: '{}'", second.trim()), "two"),
    ] {
        use_source(&sandbox, &url, &format!("ref: {{{reference}}}"));
        sandbox.sh("rm -rf ~/.cache").ok();
        assert_eq!(version(&sandbox, ""), expected, "{reference}");
    }
    for reference in ["tag: v9", "semver: 3.x", "commit: ../../work"] {
        use_source(&sandbox, &url, &format!("ref: {{{reference}}}"));
        sandbox.sh("unsops flux cluster").refused(&[
            "`GitRepository flux-system/blog`",
            "nothing that matches",
            "--source",
        ]);
    }
    use_source(&sandbox, &format!("file://{}", sandbox.outside("served/blog").display()), "");
    sandbox.sh("unsops flux cluster").refused(&["does not start with https://"]);
    assert!(sandbox.tmp_is_empty());
}

fn another_ref_of_this_repository_comes_from_the_clone() {
    let (sandbox, server, url) = served();
    sandbox.sh(&format!("rm -rf .git; git clone -q {url} .")).ok();
    sandbox.write("blog/a.yaml", config_map("blog", "{version: edited}"));
    let requests = server.requests().len();
    for (reference, expected) in
        [("branch: main", "edited"), ("branch: master", "three"), ("semver: 1.0.x", "one")]
    {
        use_source(&sandbox, &url, &format!("ref: {{{reference}}}"));
        assert_eq!(version(&sandbox, "--no-remote-bases"), expected, "{reference}");
    }
    sandbox.sh("git remote set-head origin --delete").ok();
    use_source(&sandbox, &url, "");
    assert_eq!(version(&sandbox, ""), "three");
    // Once the root's source is known, only its ref is the working tree.
    sandbox.write(
        "cluster/root.yaml",
        source("GitRepository", "flux-system", &format!("url: {url}.git\nref: {{tag: 1.1.0}}")),
    );
    for (reference, expected) in [("branch: main", "four"), ("name: refs/tags/1.1.0", "edited")] {
        use_source(&sandbox, &url, &format!("ref: {{{reference}}}"));
        assert_eq!(version(&sandbox, ""), expected, "{reference}");
    }
    assert_eq!(server.requests().len(), requests);

    use_source(&sandbox, &url, "ref: {branch: master}");
    assert!(shown(&sandbox, "--flux cluster").contains("another ref of this repository"));

    sandbox.sh("git -C ../served/blog tag later v1.0.0").ok();
    use_source(&sandbox, &url, "ref: {tag: later}");
    let before = snapshot(&sandbox.dir);
    assert_eq!(version(&sandbox, ""), "one");
    assert!(snapshot(&sandbox.dir) == before && server.requests().len() > requests);
}

fn a_commit_is_fetched_once_even_by_runs_at_the_same_time() {
    let (mut sandbox, server, url) = served();
    use_source(&sandbox, &url, "ref: {branch: main}");
    let outputs = sandbox.sh("for run in 1 2 3 4; do unsops flux cluster | grep version: & done; wait").ok();
    assert_eq!(outputs, "  version: four\n".repeat(4));
    assert_eq!(
        sandbox.sh("ls -A ~/.cache/unsops/sources").ok(),
        sandbox.sh("git -C ../served/blog rev-parse main").ok()
    );

    let fetches =
        || server.requests().iter().filter(|request| request.body.contains("command=fetch")).count();
    let before = fetches();
    assert_eq!((version(&sandbox, ""), fetches()), ("four".to_owned(), before));

    sandbox.set("XDG_CACHE_HOME", "/dev/null");
    sandbox.set("UNSOPS_ROOT", sandbox.dir.display().to_string());
    assert_eq!((version(&sandbox, ""), fetches()), ("four".to_owned(), before + 1));
    assert!(sandbox.tmp_is_empty());
}

fn a_faulty_server_gives_a_gap_and_leaves_no_cache() {
    let (mut sandbox, ..) = served();
    sandbox.set("UNSOPS_FETCH_TIMEOUT", "2");
    let faults: [(Fault, &str); 4] = [
        (|_| Reply::Hang, "UNSOPS_FETCH_TIMEOUT"),
        (|reply| Reply::CutOff(Box::new(reply)), "cannot be fetched"),
        (
            |_| Reply::from((401, "")).with("www-authenticate: Basic realm=\"git\""),
            "terminal prompts disabled",
        ),
        (|_| (429, "").into(), "429"),
    ];
    for (fault, words) in faults {
        let answer = backend(&sandbox);
        let server = Mock::start(move |request| match request.body.contains("command=fetch") {
            true => fault(answer(request)),
            false => answer(request),
        });
        use_source(&sandbox, &format!("{}/blog", server.url), "");
        sandbox
            .sh_within(Duration::from_secs(60), "unsops flux cluster")
            .refused(&["flux-system/blog", words]);
        assert!(snapshot(&sandbox.outside("home")).is_empty() && sandbox.tmp_is_empty(), "{words}");
    }
    assert_eq!(
        rendered_with_warning(&sandbox, "cluster --skip blog", &["Kustomization flux-system/blog"]).len(),
        2
    );
    sandbox.sh("UNSOPS_FETCH_TIMEOUT=soon unsops flux cluster").refused(&["whole number of seconds"]);
}

fn submodules_come_only_on_request() {
    let (sandbox, _server, url) = served();
    sandbox.write("../served/theme/a.yaml", config_map("theme", "{}"));
    sandbox.sh("cd ../served/theme; git init -q; git add -A; git commit -qm one").ok();
    sandbox.sh("cd ../served/blog; git -c protocol.file.allow=always submodule -q add ../theme blog/theme; git commit -qm theme").ok();
    for (spec, expected) in [("", &["blog"][..]), ("recurseSubmodules: true", &["blog", "theme"])] {
        use_source(&sandbox, &url, &format!("ref: {{branch: main}}\n{spec}"));
        assert_eq!(names(&rendered(&sandbox, "cluster --name blog")), expected);
        assert_eq!(
            names(&rendered(&sandbox, "cluster --name blog --source flux-system/blog=../served/blog")),
            expected
        );
    }
}

fn nothing_is_fetched_that_is_forbidden_or_not_needed() {
    let (sandbox, server, url) = served();
    use_source(&sandbox, &url, "");
    sandbox.write("cluster/own.yaml", kustomization("own", ""));
    sandbox.write("own/a.yaml", config_map("own", "{a: '${version:=none}'}"));
    sandbox
        .sh("unsops flux cluster --no-remote-bases")
        .refused(&["`GitRepository flux-system/blog`", "--no-remote-bases"]);
    assert_eq!(version(&sandbox, "--source flux-system/blog=../served/blog"), "four");
    assert_eq!(names(&rendered(&sandbox, "cluster --name own")), ["own"]);
    assert!(server.requests().is_empty());

    sandbox.write("cluster/own.yaml", kustomization("own", &variables_from("ConfigMap", "blog")));
    assert_eq!(rendered(&sandbox, "cluster --name own")[0]["data"]["a"], "three");
}

/// A cluster whose root puts the encrypted variable `TOKEN` into its own objects.
fn with_token() -> (Sandbox, Mock, String) {
    let (sandbox, server, url) = served();
    let spec = format!("path: ./cluster\n{DECRYPTION}\n{}", variables_from("Secret", "token"));
    sandbox.write("root.yaml", kustomization("token", DECRYPTION) + &kustomization("root", &spec));
    sandbox.encrypt("token/a.yaml", secret("token", "{TOKEN: pw-token}"), VALUES_ONLY);
    (sandbox, server, url)
}

fn a_secret_in_an_address_reaches_no_file_and_no_message() {
    let (sandbox, server, _) = with_token();
    sandbox.sh("mv ../served/blog ../served/pw-token").ok();
    use_source(&sandbox, &format!("{}/${{TOKEN}}", server.url), "");
    // This git looks at all that it has written, before unsops removes it.
    let real = crate::support::find_tool("git").unwrap();
    let search = "grep -rl pw-token $TMPDIR ~/.cache >> ~/found 2> /dev/null";
    sandbox.program(
        "git",
        &format!("echo \"$*\" >> ~/found; {} \"$@\"; status=$?; {search}; exit $status", real.display()),
    );
    assert!(sandbox.sh("unsops flux root.yaml --name blog").ok().contains("three"));
    let found = sandbox.read("../home/found");
    assert!(
        found.contains("fetch") && !found.contains("pw-") && !found.lines().any(|line| line.starts_with('/')),
        "{found}"
    );

    let requests = server.requests().len();
    sandbox.sh("unsops flux root.yaml --redact").refused(&["its address holds a secret"]);
    assert_eq!(server.requests().len(), requests);
    sandbox.sh("rm -r ../served/pw-token; unsops flux root.yaml").refused(&["flux-system/blog", "--unmask"]);
}

fn a_diff_follows_a_new_ref_and_sends_no_secret_away() {
    let (sandbox, server, url) = with_token();
    sandbox.write("cluster/a.yaml", config_map("a", "{}"));
    commit(&sandbox);
    use_source(&sandbox, &url, "ref: {tag: v1.0.0}");
    for flags in ["", "--name blog", "--redact"] {
        assert!(
            shown(&sandbox, &format!("--flux root.yaml {flags}")).contains("+   version: one"),
            "{flags}"
        );
    }
    commit(&sandbox);
    assert_eq!(shown(&sandbox, "--flux root.yaml"), "");
    use_source(&sandbox, &url, "ref: {tag: 1.1.0}");
    assert!(shown(&sandbox, "--flux root.yaml").contains("-   version: one\n+   version: two"));

    use_source(&sandbox, &format!("{url}/${{TOKEN}}"), "");
    for flags in ["", "--name blog"] {
        let outcome = sandbox.sh(&format!("unsops diff --flux root.yaml {flags}")).leaks_nothing();
        assert!(outcome.status == Some(1) && outcome.stderr.contains("may hold a secret"), "{outcome:?}");
    }
    assert!(server.requests().iter().all(|request| !request.path.contains("pw-")));
}

fn a_chart_is_fetched_and_gets_its_commit() {
    let (sandbox, _server, url) = served();
    write_chart(&sandbox, "../served/blog/chart", "c", "1.0.0+own");
    let id = sandbox.sh("cd ../served/blog; git add -A; git commit -qm chart; git rev-parse HEAD").ok();
    sandbox.write(
        "cluster/source.yaml",
        source("GitRepository", "blog", &format!("url: {url}\nref: {{branch: main}}")),
    );
    for (strategy, expected) in [("ChartVersion", "own"), ("Revision", &id[..12])] {
        let chart = format!(
            "chart: chart, reconcileStrategy: {strategy}, sourceRef: {{kind: GitRepository, name: blog}}"
        );
        sandbox.write("cluster/release.yaml", release("web", &format!("chart: {{spec: {{{chart}}}}}")));
        assert_eq!(
            find(&rendered(&sandbox, "cluster --helm"), "web-c")["data"]["version"],
            format!("1.0.0+{expected}")
        );
    }
}
