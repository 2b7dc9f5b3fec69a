//! Runs work on a bounded number of threads, and caches values that several threads may ask for.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;

/// The usual size of the main stack. A job that is moved to another thread may recurse as deeply.
const MAIN_THREAD_STACK_BYTES: usize = 8 << 20;

/// How many threads to use for work that never waits: one for each core, but at most 8.
///
/// Further threads would gain little, and each costs address space.
pub fn cores() -> usize {
    // `available_parallelism` reads several files, so its answer is cached.
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, |cores| cores.get().min(8)));
    *CORES
}

/// Calls `work` on each item, on the calling thread and up to `threads - 1` more.
///
/// The results are in the order of `items`.
pub fn map<T: Sync, R: Send>(items: &[T], threads: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let done = Mutex::new(Vec::with_capacity(items.len()));
    let worker = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            let result = work(item);
            lock(&done).push((index, result));
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads.min(items.len()) {
            // A thread that fails to start is no error, because the other threads take over its items.
            let _ = thread::Builder::new().stack_size(MAIN_THREAD_STACK_BYTES).spawn_scoped(scope, worker);
        }
        worker();
    });
    let mut done = done.into_inner().unwrap_or_else(PoisonError::into_inner);
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// Calls `work` on both items, side by side.
pub fn map_pair<T: Send, R: Send>(items: [T; 2], work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let slots = items.map(|item| Mutex::new(Some(item)));
    map(&slots, 2, |slot| lock(slot).take().map(&work)).into_iter().flatten().collect()
}

/// Runs two jobs side by side, or in turn if the system has no thread to spare.
pub fn join<A, B: Send>(first: impl FnOnce() -> A, second: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let spawned = thread::Builder::new().stack_size(MAIN_THREAD_STACK_BYTES).spawn_scoped(scope, &second);
        let first_result = first();
        let second_result = match spawned.map(|handle| handle.join()) {
            Ok(Ok(result)) => result,
            _ => second(),
        };
        (first_result, second_result)
    })
}

/// Locks `mutex` even if it is poisoned. No lock here guards an invariant that a panic could break.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A cache that computes each value once. Threads that ask for the same key wait for that computation.
#[derive(Debug)]
pub struct OnceMap<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for OnceMap<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> OnceMap<K, V> {
    /// All that has been computed so far, in no order.
    pub fn entries(&self) -> Vec<(K, V)> {
        lock(&self.0).iter().filter_map(|(key, cell)| Some((key.clone(), cell.get()?.clone()))).collect()
    }

    /// The value for `key`, if it has been computed.
    pub fn get(&self, key: &K) -> Option<V> {
        lock(&self.0).get(key)?.get().cloned()
    }

    pub fn get_or_init(&self, key: K, compute: impl FnOnce() -> V) -> V {
        // The map is unlocked again before `compute` runs, so other keys do not wait.
        let cell = Arc::clone(lock(&self.0).entry(key).or_default());
        cell.get_or_init(compute).clone()
    }
}
