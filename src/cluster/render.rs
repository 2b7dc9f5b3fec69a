//! Takes one render of a cluster through its steps. Between them, a caller can choose which parts go on.

use std::thread;
use std::time::Duration;

use super::front_end::{FrontEnd, Run, Selection};
use super::unit::{Cluster, Message, Part, PartId, Status};
use crate::base::parallel;
use crate::secrecy::generated;

pub struct Render<'a, 'r, F: FrontEnd + 'r> {
    pub(super) front_end: &'a F,
    pub(super) revision: &'a F::Revision<'r>,
    pub(super) run: Run<'a>,
    /// Whether all units were asked for.
    pub(super) is_whole: bool,
    pub settled: F::Settled,
    pub cluster: Cluster,
    /// Whether it has read a file that should be encrypted and is not. The twin then proves nothing about a message.
    pub has_decrypted_input: bool,
}

impl<'a, 'r, F: FrontEnd> Render<'a, 'r, F> {
    /// Renders the units' own objects.
    pub fn start(
        front_end: &'a F,
        revision: &'a F::Revision<'r>,
        run: Run<'a>,
        selection: &Selection,
    ) -> Self {
        let rendered = front_end.render(revision, run, selection);
        let (cluster, settled) =
            rendered.unwrap_or_else(|faults| (Cluster::failed(faults), F::Settled::default()));
        Self {
            front_end,
            revision,
            run,
            is_whole: selection.is_all(),
            settled,
            cluster,
            has_decrypted_input: false,
        }
    }

    /// Has Helm render the releases that are selected.
    pub fn render_releases(&mut self) {
        let due = self.positions(|part| part.is_selected && matches!(part.status, Status::Ready));
        for (position, (status, messages)) in due.iter().zip(self.render_parts(&due)) {
            if let Some(part) = self.cluster.part_mut(*position) {
                (part.status, part.messages) = (status, messages);
            }
        }
    }

    /// Renders the parts at `positions` a second time, to learn which of their values are generated.
    pub fn find_generated(&mut self, positions: &[PartId]) {
        let objects = positions
            .iter()
            .filter_map(|position| self.cluster.part(*position))
            .flat_map(|(_, part)| part.objects());
        if !positions.is_empty() && generated::hold_the_time(objects) {
            thread::sleep(Duration::from_secs(1));
        }
        for (position, (status, _)) in positions.iter().zip(self.render_parts(positions)) {
            if let (Some(part), Status::Rendered(repeat)) = (self.cluster.part_mut(*position), status) {
                part.without_generated = generated::masked_all(part.objects(), &repeat);
            }
        }
    }

    pub(super) fn positions(&self, is_wanted: impl Fn(&Part) -> bool) -> Vec<PartId> {
        self.cluster
            .placed_parts()
            .filter(|(.., part)| is_wanted(part))
            .map(|(position, ..)| position)
            .collect()
    }

    fn render_parts(&self, positions: &[PartId]) -> Vec<(Status, Vec<Message>)> {
        let Self { front_end, revision, run, settled, .. } = self;
        let parts: Vec<_> = positions.iter().filter_map(|position| self.cluster.part(*position)).collect();
        run.progress.expect(parts.len());
        parallel::map(&parts, parallel::cores(), |(unit, part)| {
            let rendered = front_end.render_part(revision, *run, settled, unit, part);
            run.progress.advance();
            rendered
        })
    }
}
