//! Calls between Rust and a VM. Everything but a chunk crosses as a copy, so Rust holds no reference into the VM.

use std::ffi::{CString, c_int};
use std::marker::PhantomData;

use mlua::ffi;

use super::copy::{Leniency, bytes_at, push, write};
use super::{Vm, account_of};
use crate::value::{Unstorable, Value, View, Writer};

pub(crate) type HostFunction = Box<dyn Fn(&Stack<'_>) -> Reply>;

/// What a host function returns to Luau.
pub(crate) enum Reply {
    Nothing,
    Value(Value),
    /// Nil, and this message.
    Failure(String),
    /// A function from bytecode of the compiler's. Its environment is the table that is the call's second argument.
    Chunk {
        name: String,
        bytecode: std::sync::Arc<[u8]>,
    },
}

/// The arguments of a host function, or the results of a call. Positions count from 1, and any beyond the last is nil.
pub(crate) struct Stack<'a> {
    state: *mut ffi::lua_State,
    base: c_int,
    count: c_int,
    during: PhantomData<&'a Vm>,
}

impl Stack<'_> {
    fn index(&self, position: c_int, kind: c_int) -> Option<c_int> {
        // SAFETY: the index is that of one of the `count` values, which stay on the stack while `self` lives.
        let is_meant =
            (1..=self.count).contains(&position) && unsafe { ffi::lua_type(self.state, self.base + position) } == kind;
        is_meant.then_some(self.base + position)
    }

    pub(crate) fn number(&self, position: c_int) -> Option<f64> {
        // SAFETY: here and below, `index` has checked the position and the type.
        self.index(position, ffi::LUA_TNUMBER).map(|index| unsafe { ffi::lua_tonumber(self.state, index) })
    }

    pub(crate) fn is_true(&self, position: c_int) -> bool {
        self.index(position, ffi::LUA_TBOOLEAN)
            .is_some_and(|index| unsafe { ffi::lua_toboolean(self.state, index) } != 0)
    }

    /// Empty if it is no string.
    pub(crate) fn bytes(&self, position: c_int) -> &[u8] {
        self.index(position, ffi::LUA_TSTRING).map_or(&[], |index| unsafe { bytes_at(self.state, index, false) })
    }

    pub(crate) fn text(&self, position: c_int) -> String {
        String::from_utf8_lossy(self.bytes(position)).into_owned()
    }

    /// As Roblox's error messages have it.
    pub(crate) fn type_name(&self, position: c_int) -> &'static str {
        match self.index(position, ffi::LUA_TTABLE) {
            Some(index) if unsafe { ffi::lua_objlen(self.state, index) } > 0 => "Array",
            Some(_) => "Dictionary",
            None if self.index(position, ffi::LUA_TSTRING).is_some() => "string",
            None => "this type",
        }
    }

    pub(crate) fn copy(&self, position: c_int, leniency: Leniency) -> Result<Value, Unstorable> {
        if !(1..=self.count).contains(&position) {
            return Ok(Value::default());
        }
        let mut writer = Writer::default();
        // SAFETY: the value is copied to the top for `write`, and the top is put back whatever `write` leaves.
        unsafe {
            let top = ffi::lua_gettop(self.state);
            ffi::lua_rawcheckstack(self.state, 1);
            ffi::lua_pushvalue(self.state, self.base + position);
            let written = write(self.state, &mut writer, leniency, 0);
            ffi::lua_settop(self.state, top);
            account_of(self.state).charge(8 * writer.len());
            written.map(|()| writer.finish())
        }
    }
}

impl Vm {
    /// Runs a chunk with the table of host functions, the table of globals and `facts`. The functions that it returns
    /// stay on the stack, for [`Vm::call`].
    pub(crate) fn boot(&mut self, name: &str, bytecode: &[u8], facts: View<'_>) -> Result<(), String> {
        let state = self.state;
        // SAFETY: the stack is empty, and has room for these few values.
        unsafe {
            ffi::lua_setsafeenv(state, ffi::LUA_GLOBALSINDEX, 1);
            load(state, name, bytecode, 0);
            ffi::lua_newtable(state);
            let own: [(_, ffi::lua_CFunction); 2] =
                [("newuserdata", new_userdata), ("setVectorMetatable", set_vector_metatable)];
            let hosts = self.account.functions.iter().map(|(name, _)| (*name, call_host as ffi::lua_CFunction));
            for (position, (name, function)) in hosts.chain(own).enumerate() {
                push(state, name.into());
                ffi::lua_pushnumber(state, position as f64);
                ffi::lua_pushcclosure(state, function, 1);
                ffi::lua_rawset(state, -3);
            }
            ffi::lua_pushvalue(state, ffi::LUA_GLOBALSINDEX);
            push(state, facts);
            self.run(3, 0, |_| ())?;
            self.entries = ffi::lua_gettop(state);
        }
        Ok(())
    }

    /// Calls the function that the boot chunk has returned at this position, from 0.
    #[inline]
    pub(crate) fn call<T>(
        &mut self,
        entry: usize,
        arguments: &[View<'_>],
        read: impl FnOnce(&Stack<'_>) -> T,
    ) -> Result<T, String> {
        assert!(entry < self.entries as usize, "the boot chunk returns every entry");
        // SAFETY: the entry is on the stack, and `&mut self` shows that no call is running.
        let result = unsafe {
            ffi::lua_rawcheckstack(self.state, arguments.len() as c_int + 1);
            ffi::lua_pushvalue(self.state, entry as c_int + 1);
            arguments.iter().for_each(|argument| push(self.state, *argument));
            let result = self.run(arguments.len() as c_int, self.entries, read);
            ffi::lua_settop(self.state, self.entries);
            result
        };
        self.end_call();
        result
    }

    /// Calls the function above `base`, whose arguments are above it.
    #[inline]
    unsafe fn run<T>(&self, arguments: c_int, base: c_int, read: impl FnOnce(&Stack<'_>) -> T) -> Result<T, String> {
        let status = unsafe { ffi::lua_pcall(self.state, arguments, ffi::LUA_MULTRET, 0) };
        let results = Stack {
            state: self.state,
            base,
            count: unsafe { ffi::lua_gettop(self.state) } - base,
            during: PhantomData,
        };
        if status == ffi::LUA_OK { Ok(read(&results)) } else { Err(results.text(1)) }
    }
}

/// Pushes a chunk's function. `environment` is a table's index, or 0 for the globals.
unsafe fn load(state: *mut ffi::lua_State, name: &str, bytecode: &[u8], environment: c_int) {
    let name = CString::new(format!("={}", name.replace('\0', " "))).unwrap_or_default();
    unsafe {
        // Loading may run `__index` functions, and a collection meanwhile would free what is half loaded.
        account_of(state).is_loading.set(true);
        ffi::luau_load(state, name.as_ptr(), bytecode.as_ptr().cast(), bytecode.len(), environment);
        account_of(state).is_loading.set(false);
    }
}

unsafe extern "C-unwind" fn call_host(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: Luau calls this with the upvalue that `boot` gave it, and with room for a few results.
    unsafe {
        let (_, function) = &account_of(state).functions[ffi::lua_tonumber(state, ffi::lua_upvalueindex(1)) as usize];
        match function(&Stack { state, base: 0, count: ffi::lua_gettop(state), during: PhantomData }) {
            Reply::Nothing => ffi::lua_pushnil(state),
            Reply::Value(value) => push(state, value.view()),
            Reply::Failure(message) => {
                ffi::lua_pushnil(state);
                push(state, message.as_str().into());
                return 2;
            }
            Reply::Chunk { name, bytecode } => {
                ffi::luaL_checktype(state, 2, ffi::LUA_TTABLE);
                ffi::lua_setsafeenv(state, 2, 1);
                load(state, &name, &bytecode, 2);
            }
        }
    }
    1
}

/// Takes a metatable, and returns new userdata that has it.
unsafe extern "C-unwind" fn new_userdata(state: *mut ffi::lua_State) -> c_int {
    unsafe {
        ffi::lua_newuserdata(state, 0);
        with_metatable(state)
    }
}

unsafe extern "C-unwind" fn set_vector_metatable(state: *mut ffi::lua_State) -> c_int {
    unsafe {
        ffi::lua_pushvector(state, 0.0, 0.0, 0.0);
        with_metatable(state)
    }
}

/// Gives the value on top of the stack the first argument as its metatable, and returns that value.
unsafe fn with_metatable(state: *mut ffi::lua_State) -> c_int {
    unsafe {
        ffi::luaL_checktype(state, 1, ffi::LUA_TTABLE);
        ffi::lua_pushvalue(state, 1);
        ffi::lua_setmetatable(state, -2);
    }
    1
}
