//! A list of handles that takes little memory when their slots are evenly spaced, as those of a
//! level's alike entities mostly are.

/// Handles of one generation whose slots are `step` apart.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub count: u32,
    pub first: u32,
    pub step: u32,
    pub generation: u32,
}

/// Handles as their [bits](crate::vecs::Entity::to_bits).
#[derive(Default)]
pub(crate) struct Members(Vec<Run>);

impl Members {
    pub fn runs(&self) -> &[Run] {
        &self.0
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|run| run.count as usize).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        self.0.iter().flat_map(|run| {
            let generation = u64::from(run.generation) << 32;
            (0..run.count).map(move |place| generation | u64::from(run.first + run.step * place))
        })
    }

    pub fn push(&mut self, bits: u64) {
        let (slot, generation) = (bits as u32, (bits >> 32) as u32);
        match self.0.last_mut() {
            Some(run) if run.generation == generation && run.count == 1 && slot >= run.first => {
                (run.count, run.step) = (2, slot - run.first);
            }
            Some(run)
                if run.generation == generation && slot == run.first + run.step * run.count =>
            {
                run.count += 1;
            }
            _ => self.0.push(Run {
                count: 1,
                first: slot,
                step: 0,
                generation,
            }),
        }
    }
}

impl FromIterator<u64> for Members {
    fn from_iter<I: IntoIterator<Item = u64>>(all: I) -> Self {
        let mut members = Self::default();
        all.into_iter().for_each(|bits| members.push(bits));
        members
    }
}
