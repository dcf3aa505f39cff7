//! The two ways in which a vecs value is written into a Bevy component.

use std::{marker::PhantomData, sync::Arc};

use crate::bridge::{
    mirror::sealed::{self, EntityOf, Same, TwinOf},
    sync::Share,
};

/// How a `V` gets into a `B`.
pub(crate) trait Writer<V, B>: Send + Sync + 'static {
    const SHARE: Share;
    const SAME: Option<Same<B>>;
    const CLONE: Option<fn(&B) -> B>;
    /// What is left when the last source goes but another Bevy component requires `B`.
    const BLANK: Option<fn() -> B>;
    const MAPS_HANDLES: bool = false;

    fn create(&self, value: &V, twin_of: TwinOf) -> B;

    /// Returns whether that counts as a change.
    fn update(&self, value: &V, target: &mut B, twin_of: TwinOf) -> bool;
}

/// Gives the `B` that a projection would make of a `V` and a twin's present `B`, if it has one.
pub(crate) type Preview<V, B> = Box<dyn Fn(&V, Option<&B>, TwinOf) -> B + Send + Sync>;

pub(super) fn preview<V, B, W: Writer<V, B>>(writer: Arc<W>) -> Preview<V, B> {
    Box::new(move |value, present, twin_of| match present.zip(W::CLONE) {
        Some((present, clone)) => {
            let mut target = clone(present);
            writer.update(value, &mut target, twin_of);
            target
        }
        None => writer.create(value, twin_of),
    })
}

/// Clones a type that is a component on both sides. `F` says whether it is compared.
pub(crate) struct Copied<F>(pub PhantomData<fn(F)>);

impl<T: Clone, F: sealed::MirrorFlow<T>> Writer<T, T> for Copied<F> {
    const SHARE: Share = Share::Whole;
    const SAME: Option<Same<T>> = F::SAME;
    const CLONE: Option<fn(&T) -> T> = Some(T::clone);
    const BLANK: Option<fn() -> T> = None;

    fn create(&self, value: &T, _: TwinOf) -> T {
        value.clone()
    }

    #[inline]
    fn update(&self, value: &T, target: &mut T, _: TwinOf) -> bool {
        let differs = F::SAME.is_none_or(|same| !same(value, target));
        if differs {
            target.clone_from(value);
        }
        differs
    }
}

impl<T: Clone, F: sealed::MirrorFlow<T>> sealed::FromBevyFn<T, T> for Copied<F> {
    const SAME: Option<Same<T>> = F::SAME;

    fn read(&self, source: &T, _: EntityOf) -> T {
        source.clone()
    }
}

/// Runs a user's projection.
pub(crate) struct Projected<F>(pub F);

impl<V, B: Default, F: sealed::ToBevyFn<V, B>> Writer<V, B> for Projected<F> {
    const SHARE: Share = Share::Fields;
    const SAME: Option<Same<B>> = F::SAME;
    const CLONE: Option<fn(&B) -> B> = F::CLONE;
    const BLANK: Option<fn() -> B> = Some(B::default);
    const MAPS_HANDLES: bool = F::MAPS_HANDLES;

    fn create(&self, value: &V, twin_of: TwinOf) -> B {
        let mut target = B::default();
        self.0.write(value, &mut target, twin_of);
        target
    }

    #[inline]
    fn update(&self, value: &V, target: &mut B, twin_of: TwinOf) -> bool {
        let Some((clone, same)) = F::CLONE.zip(F::SAME) else {
            self.0.write(value, target, twin_of);
            return true;
        };
        // Writing to a copy lets the optimiser skip the fields that the projection leaves alone.
        let mut new = clone(target);
        self.0.write(value, &mut new, twin_of);
        let differs = !same(&new, target);
        if differs {
            *target = new;
        }
        differs
    }
}
