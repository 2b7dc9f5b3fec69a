//! Runs other programs, and hands them plaintext without touching a disk.

mod cache;
mod channel;
mod child;
mod folder;
mod memory;
mod pipes;
mod served;
mod signals;
mod supervisor;
mod tether;

pub use cache::CachedFolder;
pub use channel::{Channel, KeepOpen, Message, call};
pub use child::{Child, Output};
pub use folder::TempFolder;
pub use memory::HAS_MEMORY_FILES;
pub use pipes::{Pipes, make_pipe};
pub use served::{HOLDER_NAME, ServedFiles, hold_files};
pub use supervisor::{OnSignal, Supervisor};
pub use tether::{TETHER_NAME, become_program, die_with_parent};
