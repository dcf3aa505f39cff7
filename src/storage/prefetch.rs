//! Asking the processor for memory ahead of its use.

/// Starts loading the cache line at `address`, which need not be valid. Only x86-64 has a stable
/// way to ask, so elsewhere this does nothing.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has this instruction, which neither reads nor faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    _ = address;
}
