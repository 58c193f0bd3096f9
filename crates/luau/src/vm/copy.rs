//! Copying values out of a VM and into it, by Roblox's rules for what can be stored.

use std::ffi::c_int;

use mlua::ffi;

use crate::value::{Items, MOST_DEPTH, Unstorable, View, Writer};

/// Far above what any service takes. A few tables that refer to each other many times can stand for more than memory.
const MOST_BYTES: usize = 64 << 20;

const MOST_SHARED_KEYS: usize = 16;

/// What becomes of a value that JSON has no form for, such as an instance or a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Leniency {
    Refuse,
    AsNull,
}

/// The bytes of the string or the buffer at `index`, which must stay there while they are used.
pub(super) unsafe fn bytes_at<'a>(state: *mut ffi::lua_State, index: c_int, is_buffer: bool) -> &'a [u8] {
    let mut length = 0;
    unsafe {
        let start: *const u8 = match is_buffer {
            true => ffi::lua_tobuffer(state, index, &raw mut length).cast(),
            false => ffi::lua_tolstring(state, index, &raw mut length).cast(),
        };
        std::slice::from_raw_parts(start, length)
    }
}

/// Writes the value on top of the stack. After an error, the stack may hold more.
pub(super) unsafe fn write(
    state: *mut ffi::lua_State,
    to: &mut Writer,
    leniency: Leniency,
    depth: usize,
) -> Result<(), Unstorable> {
    unsafe {
        match ffi::lua_type(state, -1) {
            _ if to.len() > MOST_BYTES => return Err(Unstorable::TooLarge),
            ffi::LUA_TNIL => to.nil(),
            ffi::LUA_TBOOLEAN => to.boolean(ffi::lua_toboolean(state, -1) != 0),
            ffi::LUA_TNUMBER => to.number(ffi::lua_tonumber(state, -1)),
            ffi::LUA_TSTRING => to.utf8(bytes_at(state, -1, false))?,
            ffi::LUA_TBUFFER => to.buffer(bytes_at(state, -1, true)),
            ffi::LUA_TTABLE if depth >= MOST_DEPTH => return Err(Unstorable::Cyclic),
            ffi::LUA_TTABLE => write_table(state, to, leniency, depth + 1)?,
            _ if leniency == Leniency::AsNull => to.nil(),
            _ => return Err(Unstorable::Content),
        }
    }
    Ok(())
}

/// A table with an item at 1 is an array, and keeps only the items before its first gap.
unsafe fn write_table(
    state: *mut ffi::lua_State,
    to: &mut Writer,
    leniency: Leniency,
    depth: usize,
) -> Result<(), Unstorable> {
    let (start, mut items, mut entries) = (to.open(), 0, 0);
    unsafe {
        ffi::lua_rawcheckstack(state, 3);
        while ffi::lua_rawgeti_(state, -1, items + 1) != ffi::LUA_TNIL {
            write(state, to, leniency, depth)?;
            ffi::lua_pop(state, 1);
            items += 1;
        }
        ffi::lua_pop(state, 1);
        let mut position = if items == 0 { ffi::lua_rawiter(state, -1, 0) } else { -1 };
        while position >= 0 {
            match ffi::lua_type(state, -2) {
                ffi::LUA_TSTRING => to.utf8(bytes_at(state, -2, false))?,
                ffi::LUA_TNUMBER => to.text(&(ffi::lua_tonumber(state, -2) as i64).to_string()),
                _ => return Err(Unstorable::KeyType),
            }
            write(state, to, leniency, depth)?;
            ffi::lua_pop(state, 2);
            entries += 1;
            position = ffi::lua_rawiter(state, -1, position);
        }
    }
    if entries == 0 {
        to.close_array(start, items as usize);
    } else {
        to.close_map(start, entries);
    }
    Ok(())
}

/// The stack must have room for one more value.
pub(super) unsafe fn push(state: *mut ffi::lua_State, value: View<'_>) {
    unsafe {
        match value {
            View::Nil => ffi::lua_pushnil(state),
            View::Boolean(boolean) => ffi::lua_pushboolean(state, boolean.into()),
            View::Number(number) => ffi::lua_pushnumber(state, number),
            View::Text(text) => ffi::lua_pushlstring_(state, text.as_ptr().cast(), text.len()),
            View::Buffer(bytes) => {
                std::ptr::copy_nonoverlapping(
                    bytes.as_ptr(),
                    ffi::lua_newbuffer(state, bytes.len()).cast(),
                    bytes.len(),
                );
            }
            View::Array(items) => push_array(state, items),
            View::Map(entries) => push_map(state, entries, &[], 0),
        }
    }
}

/// The records of a list usually have the same keys. Those of the first wait on the stack, so each is hashed once.
unsafe fn push_array(state: *mut ffi::lua_State, items: Items<'_>) {
    let keys: Vec<&[u8]> = match items.iter().next() {
        Some(View::Map(first)) if items.count > 1 => first.pairs().map(|(key, _)| key).take(MOST_SHARED_KEYS).collect(),
        _ => Vec::new(),
    };
    unsafe {
        ffi::lua_rawcheckstack(state, keys.len() as c_int + 3);
        ffi::lua_createtable(state, items.count as c_int, 0);
        let array = ffi::lua_gettop(state);
        keys.iter().for_each(|key| push(state, View::Text(key)));
        for (index, item) in (1..).zip(items.iter()) {
            match item {
                View::Map(entries) => push_map(state, entries, &keys, array + 1),
                _ => push(state, item),
            }
            ffi::lua_rawseti_(state, array, index);
        }
        ffi::lua_settop(state, array);
    }
}

/// `keys` must be on the stack, from the index `first_key` on.
unsafe fn push_map(state: *mut ffi::lua_State, entries: Items<'_>, keys: &[&[u8]], first_key: c_int) {
    unsafe {
        ffi::lua_rawcheckstack(state, 3);
        ffi::lua_createtable(state, 0, entries.count as c_int);
        for (position, (key, item)) in entries.pairs().enumerate() {
            match keys.get(position) {
                Some(known) if *known == key => ffi::lua_pushvalue(state, first_key + position as c_int),
                _ => push(state, View::Text(key)),
            }
            push(state, item);
            ffi::lua_rawset(state, -3);
        }
    }
}
