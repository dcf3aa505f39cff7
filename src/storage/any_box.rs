use std::any::{Any, TypeId};

/// A `Box<dyn Any>` that keeps its value's type beside it. A downcast is then a comparison, where
/// that of `dyn Any` is a call through a vtable.
pub(crate) struct AnyBox {
    /// The type of `value`. Neither field is ever replaced, and no `dyn` reference is given out.
    type_id: TypeId,
    value: Box<dyn Any + Send + Sync>,
}

impl AnyBox {
    pub fn new<T: Any + Send + Sync>(value: T) -> Self {
        let (type_id, value) = (TypeId::of::<T>(), Box::new(value));
        Self { type_id, value }
    }

    #[inline(always)]
    pub fn downcast_ref<T: Any>(&self) -> Option<&T> {
        let value = (&raw const *self.value).cast::<T>();
        // SAFETY: The box holds a `T`, and is borrowed for as long as the result.
        (self.type_id == TypeId::of::<T>()).then(|| unsafe { &*value })
    }

    #[inline(always)]
    pub fn downcast_mut<T: Any>(&mut self) -> Option<&mut T> {
        let value = (&raw mut *self.value).cast::<T>();
        // SAFETY: The box holds a `T`, and is borrowed exclusively for as long as the result.
        (self.type_id == TypeId::of::<T>()).then(|| unsafe { &mut *value })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_opens_as_its_own_type_only() {
        let mut boxed = AnyBox::new(1_u32);
        *boxed.downcast_mut::<u32>().unwrap() += 1;
        assert_eq!(boxed.downcast_ref(), Some(&2_u32));
        assert!(boxed.downcast_ref::<i32>().is_none() && boxed.downcast_mut::<i32>().is_none());
    }
}
