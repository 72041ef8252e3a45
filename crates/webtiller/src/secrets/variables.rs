//! Every value that a variable has had in a session.

use indexmap::IndexSet;
use webtiller_core::placeholder::Variables;
use webtiller_core::{Mask, in_range};

use crate::Result;

const MAX_RECENT: usize = 500;

/// A mask costs time for each value, so the old ones make one only when a model is to be asked.
#[derive(Default)]
pub(super) struct KnownVariables {
    pub recent: Mask,
    old: IndexSet<(String, String)>,
    /// Of as many of the old ones as there were when a model was last asked.
    old_mask: (Mask, usize),
}

impl KnownVariables {
    pub fn remember(&mut self, variables: &Variables) -> Result<()> {
        in_range("the number of variables", variables.len(), 0, MAX_RECENT)?;
        variables.iter().try_for_each(|(name, value)| self.recent.add(name, value))?;
        self.old.extend(self.recent.keep_newest(MAX_RECENT));
        Ok(())
    }

    pub fn all(&mut self) -> Mask {
        let (mask, count) = &mut self.old_mask;
        for (name, value) in self.old.iter().skip(std::mem::replace(count, self.old.len())) {
            // Each has been in a mask before.
            let _ = mask.add(name, value);
        }
        self.recent.with(mask)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_of_many_values_is_still_masked() {
        let mut known = KnownVariables::default();
        for number in 1000..1010 + MAX_RECENT {
            known.remember(&[("code".into(), format!("K{number}"))].into()).expect("a value");
        }
        assert_eq!(known.all().redact("K1000, K1505, K999"), "{{code}}, {{code}}, K999");
    }
}
