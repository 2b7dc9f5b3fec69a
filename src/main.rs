//! The `unsops` program.

use std::alloc::System;
use std::process::ExitCode;

use zeroizing_alloc::ZeroAlloc;

/// Secrets wipe themselves, but parsers and growing buffers leave copies behind. This wipes all that is freed.
#[global_allocator]
static ALLOCATOR: ZeroAlloc<System> = ZeroAlloc(System);

fn main() -> ExitCode {
    unsops::main()
}
