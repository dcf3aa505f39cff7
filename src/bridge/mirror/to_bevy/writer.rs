//! The two ways in which a vecs value is written into a Bevy component.

use std::marker::PhantomData;

use crate::bridge::mirror::{
    claims::Share,
    sealed::{self, Same},
};

/// How a `V` gets into a `B`.
pub(crate) trait Writer<V, B>: Send + Sync + 'static {
    const SHARE: Share;
    const SAME: Option<Same<B>>;
    const CLONE: Option<fn(&B) -> B>;
    /// What is left when the last source goes but another Bevy component requires `B`.
    const BLANK: Option<fn() -> B>;

    fn create(&self, value: &V) -> B;

    /// Returns whether that counts as a change.
    fn update(&self, value: &V, target: &mut B) -> bool;
}

/// Clones a type that is a component on both sides. `F` says whether it is compared.
pub(crate) struct Copied<F>(pub PhantomData<fn(F)>);

impl<T: Clone, F: sealed::MirrorFlow<T>> Writer<T, T> for Copied<F> {
    const SHARE: Share = Share::Whole;
    const SAME: Option<Same<T>> = F::SAME;
    const CLONE: Option<fn(&T) -> T> = Some(T::clone);
    const BLANK: Option<fn() -> T> = None;

    fn create(&self, value: &T) -> T {
        value.clone()
    }

    #[inline]
    fn update(&self, value: &T, target: &mut T) -> bool {
        let differs = F::SAME.is_none_or(|same| !same(value, target));
        if differs {
            target.clone_from(value);
        }
        differs
    }
}

/// Runs a user's projection.
pub(crate) struct Projected<F>(pub F);

impl<V, B: Default, F: sealed::ToBevyFn<V, B>> Writer<V, B> for Projected<F> {
    const SHARE: Share = Share::Fields;
    const SAME: Option<Same<B>> = F::SAME;
    const CLONE: Option<fn(&B) -> B> = F::CLONE;
    const BLANK: Option<fn() -> B> = Some(B::default);

    fn create(&self, value: &V) -> B {
        let mut target = B::default();
        self.0.write(value, &mut target);
        target
    }

    #[inline]
    fn update(&self, value: &V, target: &mut B) -> bool {
        let Some((clone, same)) = F::CLONE.zip(F::SAME) else {
            self.0.write(value, target);
            return true;
        };
        // Writing to a copy lets the optimiser skip the fields that the projection leaves alone.
        let mut new = clone(target);
        self.0.write(value, &mut new);
        let differs = !same(&new, target);
        if differs {
            *target = new;
        }
        differs
    }
}
