//! Masks text that arrives in pieces, in such a way that no secret is missed for being cut in two.

use super::Mask;

/// This much of what has been shown is kept, to recognise a secret that goes on in the next piece.
const CONTEXT_BYTES: usize = 64;
const MAX_LINE_BYTES: usize = 1 << 20;

/// Each method returns the text to show next.
pub struct MaskedStream<'a> {
    mask: &'a Mask,
    text: Vec<u8>,
    /// How much of `text` has been shown.
    shown: usize,
}

impl<'a> MaskedStream<'a> {
    pub fn new(mask: &'a Mask) -> Self {
        Self { mask, text: Vec::new(), shown: 0 }
    }

    /// Adds a piece, and shows the lines that are now whole.
    pub fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        let start = self.text.len();
        self.text.extend_from_slice(piece);
        match memchr::memrchr2(b'\n', b'\r', piece) {
            Some(line_end) => self.show_until(start + line_end + 1),
            None if self.text.len() > MAX_LINE_BYTES => self.pause(),
            None => Vec::new(),
        }
    }

    /// Shows an unfinished line, except for an end that could be the start of a secret.
    pub fn pause(&mut self) -> Vec<u8> {
        self.show_until(self.text.len() - self.mask.possible_start(&self.text[self.shown..]))
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.show_until(self.text.len())
    }

    fn show_until(&mut self, end: usize) -> Vec<u8> {
        if end == self.shown {
            return Vec::new();
        }
        let masked = self.mask.apply_to(&self.text, self.shown..end);
        self.shown = end.min(CONTEXT_BYTES);
        self.text.drain(..end - self.shown);
        masked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_shows_at_a_pause_and_a_secret_that_is_cut_there_stays_hidden() {
        let secret = "Zx81-Qw92-Er03";
        let mask = Mask::of_secrets([secret.as_bytes().into()]);
        for cut in 0..=secret.len() {
            let mut stream = MaskedStream::new(&mask);
            assert_eq!(stream.push(b"Go on? "), b"");
            assert_eq!(stream.pause(), b"Go on? ");
            let (first, second) = secret.as_bytes().split_at(cut);
            let shown = [stream.push(first), stream.pause(), stream.push(second), stream.finish()].concat();
            assert!(shown.iter().all(|byte| *byte == b'*') && !shown.is_empty(), "{cut}");
        }
    }
}
