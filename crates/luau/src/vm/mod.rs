//! A Luau VM that behaves the same in every run, and that a script cannot exhaust.
//!
//! This is the crate's only `unsafe` code. It uses mlua's bindings to Luau's C API, because mlua's safe interface lacks:
//! - An allocator of our own. Luau orders a table's object keys by their addresses, so addresses must repeat. mlua
//!   cannot take over a Luau state that it has not made itself.
//! - An interrupt that costs a few instructions. It counts a script's work, and ends an endless loop.
//! - Userdata with a metatable that Luau code supplies, so that `typeof` knows Roblox's types.
//! - Copying a table without a handle for each of its values.
//!
//! It also lends the engine's port to the host's functions, which must be `'static`.
#![allow(unsafe_code, reason = "the module's documentation lists the reasons")]

mod arena;
mod calls;
mod copy;
mod loan;

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int, c_void};
use std::rc::Rc;

use arena::Arena;
pub(crate) use calls::{HostFunction, Reply, Stack};
pub(crate) use copy::Leniency;
pub(crate) use loan::PortLoan;
use mlua::ffi;

/// The name of every chunk of the runtime, which tells its stack frames from a script's.
pub(crate) const RUNTIME_SOURCE: &str = "[runtime]";

/// Work is counted in steps: a call, a return, a turn of a loop, or so many bytes allocated or copied.
const BYTES_PER_STEP: usize = 64;
const MOST_STEPS_WITHOUT_YIELDING: u64 = 100_000_000;
const MOST_STEPS: u64 = 5_000_000_000;
const MOST_BYTES_PER_SERVER: usize = 512 << 20;
const MOST_BYTES: usize = 6 << 30;
/// Garbage is collected between calls, and within a call only after it has allocated this much.
const BYTES_BEFORE_COLLECTING_IN_CALL: usize = 64 << 20;
const LEAST_BYTES_BETWEEN_COLLECTIONS: usize = 1 << 20;

/// A limit that a script has passed. It ends the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Excess {
    TimeWithoutYielding,
    TotalWork,
    Memory,
}

/// What the VMs of one run share.
pub(crate) struct Resources {
    arena: RefCell<Arena>,
    steps: Cell<u64>,
}

impl Resources {
    pub(crate) fn new() -> Result<Rc<Self>, String> {
        // The room above the limit lets an allocation succeed until the next interrupt can end the run.
        Ok(Rc::new(Self { arena: RefCell::new(Arena::reserve(MOST_BYTES + (4 << 30))?), steps: Cell::new(0) }))
    }
}

/// One VM's host functions, and its use of memory and time. It is the allocator's user data.
struct Account {
    functions: Vec<(&'static str, HostFunction)>,
    resources: Rc<Resources>,
    bytes: Cell<usize>,
    live_bytes: Cell<usize>,
    /// In the current call.
    steps: Cell<u64>,
    /// The interrupt looks at the limits once `steps` has reached this.
    review_at: Cell<u64>,
    is_loading: Cell<bool>,
    /// With the script's line.
    excess: RefCell<Option<(Excess, Option<String>)>>,
}

pub(crate) struct Vm {
    state: *mut ffi::lua_State,
    account: Rc<Account>,
    /// How many functions the boot chunk has left on the stack.
    entries: c_int,
}

impl Vm {
    pub(crate) fn new(resources: &Rc<Resources>, functions: Vec<(&'static str, HostFunction)>) -> Option<Self> {
        let account = Rc::new(Account {
            functions,
            resources: Rc::clone(resources),
            bytes: Cell::new(0),
            live_bytes: Cell::new(0),
            steps: Cell::new(0),
            review_at: Cell::new(MOST_STEPS_WITHOUT_YIELDING),
            is_loading: Cell::new(false),
            excess: RefCell::new(None),
        });
        // SAFETY: the account outlives the state, which `drop` closes.
        unsafe {
            let state = ffi::lua_newstate(allocate, Rc::as_ptr(&account).cast_mut().cast());
            if state.is_null() {
                return None;
            }
            // Luau paces its collector by the real clock, so it runs only when we say.
            ffi::lua_gc(state, ffi::LUA_GCSTOP, 0);
            ffi::luaL_openlibs(state);
            (*ffi::lua_callbacks(state)).interrupt = Some(interrupt);
            ffi::lua_settop(state, 0);
            Some(Self { state, account, entries: 0 })
        }
    }

    /// Ends a call into the VM: counts its work, and collects garbage if enough has been allocated.
    #[inline]
    fn end_call(&self) {
        let (account, total) = (&self.account, &self.account.resources.steps);
        total.set(total.get() + account.steps.take());
        if total.get() > MOST_STEPS {
            account.review_at.set(0);
        }
        let live = account.live_bytes.get();
        if account.bytes.get() > live + live.max(LEAST_BYTES_BETWEEN_COLLECTIONS) {
            // SAFETY: the state is open, and no code is running in it.
            unsafe { collect(self.state, account) };
        }
    }

    pub(crate) fn excess(&self) -> Option<(Excess, Option<String>)> {
        self.account.excess.borrow().clone()
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        // SAFETY: nothing uses the state after this.
        unsafe { ffi::lua_close(self.state) }
    }
}

/// # Safety
/// The state must belong to a [`Vm`] that outlives `'a`.
#[inline]
unsafe fn account_of<'a>(state: *mut ffi::lua_State) -> &'a Account {
    let mut data = std::ptr::null_mut();
    unsafe {
        ffi::lua_getallocf(state, &raw mut data);
        &*data.cast::<Account>()
    }
}

impl Account {
    fn charge(&self, bytes: usize) {
        self.steps.set(self.steps.get() + (bytes / BYTES_PER_STEP) as u64);
    }

    fn is_due_for_collection(&self) -> bool {
        self.bytes.get() > self.live_bytes.get() + BYTES_BEFORE_COLLECTING_IN_CALL
    }

    fn find_excess(&self) -> Option<Excess> {
        if self.live_bytes.get() > MOST_BYTES_PER_SERVER || self.resources.arena.borrow().extent() > MOST_BYTES {
            Some(Excess::Memory)
        } else if self.steps.get() >= MOST_STEPS_WITHOUT_YIELDING {
            Some(Excess::TimeWithoutYielding)
        } else {
            (self.resources.steps.get() > MOST_STEPS).then_some(Excess::TotalWork)
        }
    }
}

unsafe extern "C" fn allocate(data: *mut c_void, block: *mut c_void, old_size: usize, size: usize) -> *mut c_void {
    // SAFETY: Luau passes the user data of `Vm::new`.
    let account = unsafe { &*data.cast::<Account>() };
    let (mut arena, old_size) = (account.resources.arena.borrow_mut(), if block.is_null() { 0 } else { old_size });
    let new = if size == 0 { std::ptr::null_mut() } else { arena.allocate(size) };
    if size > 0 && new.is_null() {
        return new.cast();
    }
    if !block.is_null() {
        if size > 0 {
            // SAFETY: the two blocks are distinct, and each has at least this many bytes.
            unsafe { std::ptr::copy_nonoverlapping(block.cast(), new, old_size.min(size)) };
        }
        arena.free(block.cast(), old_size);
    }
    account.bytes.set(account.bytes.get() + size - old_size);
    account.charge(size);
    if account.is_due_for_collection() || arena.extent() > MOST_BYTES {
        account.review_at.set(0);
    }
    new.cast()
}

unsafe fn collect(state: *mut ffi::lua_State, account: &Account) {
    unsafe {
        ffi::lua_gc(state, ffi::LUA_GCCOLLECT, 0);
        ffi::lua_gc(state, ffi::LUA_GCSTOP, 0);
    }
    account.live_bytes.set(account.bytes.get());
    if account.bytes.get() > MOST_BYTES_PER_SERVER {
        account.review_at.set(0);
    }
}

unsafe extern "C-unwind" fn interrupt(state: *mut ffi::lua_State, collector_phase: c_int) {
    // SAFETY: Luau calls this with a running state of the VM. Outside the collector, it may collect and raise errors.
    unsafe {
        let account = account_of(state);
        account.steps.set(account.steps.get() + 1);
        if account.steps.get() >= account.review_at.get() && collector_phase < 0 && must_stop(state, account) {
            // Every later interrupt raises again, so no `pcall` can go on.
            ffi::lua_rawcheckstack(state, 1);
            ffi::lua_pushliteral(state, c"the script has passed a limit");
            ffi::lua_error(state);
        }
    }
}

#[cold]
unsafe fn must_stop(state: *mut ffi::lua_State, account: &Account) -> bool {
    if account.excess.borrow().is_some() {
        return true;
    }
    if account.is_due_for_collection() && !account.is_loading.get() {
        unsafe { collect(state, account) };
    }
    let Some(excess) = account.find_excess() else {
        account.review_at.set(MOST_STEPS_WITHOUT_YIELDING);
        return false;
    };
    let location = unsafe { script_line(state) };
    // The total can be passed anywhere, so the run goes on to the next line of a script, which is likely a busy one.
    if location.is_none() && excess == Excess::TotalWork {
        return false;
    }
    account.review_at.set(0);
    account.excess.replace(Some((excess, location)));
    true
}

unsafe fn script_line(state: *mut ffi::lua_State) -> Option<String> {
    // SAFETY: zeros are a valid `lua_Debug`, and `lua_getinfo` leaves `short_src` pointing at a C string.
    unsafe {
        let mut frame: ffi::lua_Debug = std::mem::zeroed();
        let mut level = 0;
        while ffi::lua_getinfo(state, level, c"sl".as_ptr(), &raw mut frame) != 0 {
            let source = CStr::from_ptr(frame.short_src).to_string_lossy();
            if frame.currentline > 0 && source != RUNTIME_SOURCE {
                return Some(format!("{source}:{}", frame.currentline));
            }
            level += 1;
        }
        None
    }
}
