//! A spelling that one cell may leave open and another decides, such as the order of day and month.

/// Which of two conventions a file follows.
#[derive(Clone, Debug, Default)]
pub(super) struct Convention<T> {
    decided: Option<(T, u64)>,
    /// The first cell that had to be guessed at, and its line.
    ambiguity: Option<(String, u64)>,
}

impl<T: Copy + Default + PartialEq> Convention<T> {
    /// Records a cell that has only one reading. The error is the line of an earlier cell that contradicts it.
    pub(super) fn prove(&mut self, convention: T, line: u64) -> Result<(), u64> {
        match *self.decided.get_or_insert((convention, line)) {
            (decided, _) if decided == convention => Ok(()),
            (_, earlier) => Err(earlier),
        }
    }

    /// The convention for a cell that could be read either way. While nothing has decided it, this is a guess.
    pub(super) fn guess(&mut self, text: &str, line: u64) -> T {
        if let Some((convention, _)) = self.decided {
            return convention;
        }
        self.ambiguity.get_or_insert_with(|| (text.to_owned(), line));
        T::default()
    }

    /// Whether a later cell showed a guess to be wrong, so that the file must be read again.
    pub(super) fn guessed_wrong(&self) -> bool {
        self.ambiguity.is_some() && self.decided.is_some_and(|(convention, _)| convention != T::default())
    }

    /// The first ambiguous cell, if no other cell has decided the convention.
    pub(super) fn open_ambiguity(&self) -> Option<(&str, u64)> {
        self.ambiguity.as_ref().filter(|_| self.decided.is_none()).map(|(text, line)| (text.as_str(), *line))
    }
}
