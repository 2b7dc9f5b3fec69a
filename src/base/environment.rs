//! Holds the environment variables, which `cli` reads once and passes down.
//!
//! The environment is trusted, unlike the repository. An empty variable counts as unset.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_TIMEOUT: Duration = Duration::from_secs(86_400);

#[derive(Clone, Default)]
pub struct Environment(Arc<HashMap<OsString, OsString>>);

impl Environment {
    pub fn new(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        Self(Arc::new(variables.into_iter().filter(|(_, value)| !value.is_empty()).collect()))
    }

    /// A copy in which `name` is set to `value`.
    pub fn with(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut variables = HashMap::clone(&self.0);
        variables.insert(name.into(), value.into());
        Self(Arc::new(variables))
    }

    pub fn var(&self, name: &str) -> Option<&str> {
        self.var_os(name)?.to_str()
    }

    pub fn var_os(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.var_os(name).map(PathBuf::from)
    }

    pub fn in_home(&self, relative: impl AsRef<Path>) -> Option<PathBuf> {
        Some(self.path("HOME")?.join(relative))
    }

    /// Where unsops keeps what it has downloaded.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        let chosen = self.path("XDG_CACHE_HOME").filter(|folder| folder.is_absolute());
        Some(chosen.or_else(|| self.in_home(".cache"))?.join("unsops"))
    }

    /// How long one call to a key service may take. Returns `None` for an invalid `UNSOPS_TIMEOUT`, which `cli` refuses.
    pub fn timeout(&self) -> Option<Duration> {
        let Some(text) = self.var_os("UNSOPS_TIMEOUT") else { return Some(DEFAULT_TIMEOUT) };
        let timeout = Duration::try_from_secs_f64(text.to_str()?.trim().parse().ok()?).ok()?;
        (!timeout.is_zero() && timeout <= MAX_TIMEOUT).then_some(timeout)
    }

    /// Every program called `name` on PATH, in order. A name with a slash in it is a path.
    pub fn programs<'a>(&'a self, name: &'a (impl AsRef<OsStr> + ?Sized)) -> impl Iterator<Item = PathBuf> {
        which::which_in_all(name.as_ref(), self.var_os("PATH"), ".").into_iter().flatten()
    }
}

/// Variables hold keys and tokens, so they are not printed.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Environment(***)")
    }
}
