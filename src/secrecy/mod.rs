//! Answers "is this secret?" for every command.
//!
//! Secrets travel. Replacements, variables and Helm carry them into any object, cut, hashed or in base64, so no search
//! finds them all. Instead, the input is rendered a second time with placeholders in place of the secrets. That render
//! is the *twin*. What the twin has too, in the same place, is public, and all else is secret.
//!
//! [`twin`] pairs each object with its twin, and [`object`] splits it into public and secret parts, down to the
//! [`pieces`] of a text. [`package`] adds the evidence of a kpt package's stored files, and [`suffix`] replaces the hash
//! suffixes that come from secrets. What a chart makes up is secret too, and [`generated`] finds it.
//!
//! [`message`] judges what another program says, and [`diagnostic`] our own messages. Only where no twin can exist does [`mask`] search for the known values.

mod clock;
pub mod diagnostic;
pub mod generated;
pub mod mask;
pub mod message;
pub mod object;
pub mod package;
pub mod pieces;
pub mod suffix;
pub mod twin;
