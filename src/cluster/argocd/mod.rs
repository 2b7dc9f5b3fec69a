//! Renders a cluster as Argo CD would, if unsops were set up in it: every Application and ApplicationSet below a path.
//!
//! The [`roots`] are read first. An Application's [`sources`] are found in [`repositories`] and rendered, and [`sets`]
//! generate Applications. Their output may hold further Applications, and the settings of Argo CD itself
//! ([`installation`]), so [`hierarchy`] repeats those steps until nothing changes. Last, the objects get what the
//! controller adds to them ([`applied`]), and are gathered into [`units`].

mod applied;
mod config_search;
mod fault;
mod hierarchy;
mod installation;
mod job;
mod patterns;
mod places;
mod product;
mod pruning;
mod repositories;
mod revision;
mod roots;
mod secrets;
mod sets;
mod sources;
mod spec;
mod units;
mod walk;

pub use job::Settings;
pub use repositories::checkout::Checkout;
pub use sources::{SourceType, directory};

use self::hierarchy::Hierarchy;
use self::job::Job;
use self::revision::{Revision, Shared};
use self::roots::Roots;
use self::spec::definition::{APPLICATION, Definition};
use self::units::Gatherer;
use super::{Cluster, FrontEnd, Message, Part, Run, Selection, Status, Unit};
use crate::base::diagnostic::Result;
use crate::base::warnings::Warnings;
use crate::yaml::Node;

/// Whether `object` is an Application or an ApplicationSet.
pub fn is_unit(object: &Node) -> bool {
    Definition::is_application_or_set(object)
}

pub struct ArgoCd {
    settings: Settings,
    shared: Shared,
}

impl ArgoCd {
    pub fn new(settings: Settings) -> Self {
        Self { settings, shared: Shared::default() }
    }
}

impl FrontEnd for ArgoCd {
    const UNIT: &'static str = APPLICATION;
    const ADDED_KEYS: &'static [&'static str] =
        &[applied::TRACKING_ID, applied::INSTALLATION_ID, applied::INSTANCE_LABEL];

    type Revision<'a> = Revision<'a>;
    type Settled = Hierarchy;

    fn prepare<'a>(&'a self, run: Run<'a>) -> Result<Revision<'a>> {
        Revision::new(&self.settings, &self.shared, run)
    }

    fn render(
        &self,
        revision: &Revision<'_>,
        run: Run<'_>,
        selection: &Selection,
    ) -> Result<(Cluster, Hierarchy)> {
        // These are the messages about the files that the user has named.
        let (job, warnings) = (Job { argo_cd: &self.settings, run }, Warnings::verbose());
        let roots = Roots::read(revision, job, &warnings)?;
        let hierarchy = Hierarchy::settle(&roots, revision, job)?;
        let cluster = Gatherer { hierarchy: &hierarchy, revision, job }.cluster(selection);
        Ok((Cluster { warnings: warnings.report(), supplied: roots.supplied, ..cluster }, hierarchy))
    }

    fn render_part(
        &self,
        revision: &Revision<'_>,
        run: Run<'_>,
        hierarchy: &Hierarchy,
        unit: &Unit,
        _: &Part,
    ) -> (Status, Vec<Message>) {
        let gatherer = Gatherer { hierarchy, revision, job: Job { argo_cd: &self.settings, run } };
        let objects = unit.name.as_ref().and_then(|name| gatherer.render_again(name));
        (objects.map_or(Status::Failed, Status::Rendered), Vec::new())
    }

    fn limit_logins(changed: &Revision<'_>, _: Option<&Hierarchy>) {
        changed.repositories.trust.put_under_review();
    }

    fn has_held_back_a_source(changed: &Hierarchy) -> bool {
        changed.has_held_back_a_source
    }

    fn why_kept(object: &Node, _: &Part) -> Option<&'static str> {
        pruning::why_kept(object)
    }
}
