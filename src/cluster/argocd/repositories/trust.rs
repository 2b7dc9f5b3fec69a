//! Tells which requests and logins a change under review may send.
//!
//! A pull request can name any address, and a chart can put a secret into it. So with keys, the change asks only for what
//! its base revision or a render without keys has asked for. A login goes only where the base revision sends it too.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::diagnostic::Result;
use crate::base::parallel::lock;
use crate::cluster::argocd::fault;
use crate::sops::Mode;

/// What the trusted renders have sent.
#[derive(Default)]
pub struct Requests {
    asked_for: Mutex<HashSet<String>>,
    logged_in_at: Mutex<HashSet<String>>,
}

pub struct Trust<'a> {
    requests: &'a Requests,
    is_under_review: AtomicBool,
    has_held_back: AtomicBool,
}

impl<'a> Trust<'a> {
    pub fn new(requests: &'a Requests) -> Self {
        Self { requests, is_under_review: AtomicBool::new(false), has_held_back: AtomicBool::new(false) }
    }

    pub fn put_under_review(&self) {
        self.is_under_review.store(true, Ordering::Relaxed);
    }

    /// Whether [`Self::allow`] has refused anything since this was last asked.
    pub fn take_held_back(&self) -> bool {
        self.has_held_back.swap(false, Ordering::Relaxed)
    }

    /// `request` is all that a server would learn from a render in `mode`.
    pub fn allow(&self, request: &[&str], mode: Mode) -> Result<()> {
        let (request, mut asked_for) = (request.join(" "), lock(&self.requests.asked_for));
        if self.is_under_review.load(Ordering::Relaxed)
            && mode == Mode::Plaintext
            && !asked_for.contains(&request)
        {
            self.has_held_back.store(true, Ordering::Relaxed);
            return fault::error(
                "an address or a version is new in this change and may hold a secret, so it is not asked for",
            )
            .fix("name a copy with `--source URL=DIR`")
            .refuse();
        }
        asked_for.insert(request);
        Ok(())
    }

    /// `destination` is where a login would go.
    pub fn allows_login_at(&self, destination: String) -> bool {
        let mut known = lock(&self.requests.logged_in_at);
        if self.is_under_review.load(Ordering::Relaxed) {
            return known.contains(&destination);
        }
        known.insert(destination);
        true
    }
}
