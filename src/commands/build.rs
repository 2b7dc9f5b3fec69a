//! `unsops build`: renders a tree that knows nothing about unsops.

use std::path::Path;

use super::context::Context;
use crate::base::diagnostic::Result;
use crate::base::secret::SecretBytes;
use crate::render::Options;

pub fn run(target: &Path, options: &Options, context: &Context) -> Result<SecretBytes> {
    context.renderer().build(target, &context.loader, options, &context.warnings)
}
