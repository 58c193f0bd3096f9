//! What only Windows needs.

use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use crate::console;

const DELETE: u32 = 0x0001_0000;
const ERROR_SHARING_VIOLATION: i32 = 32;
const ERROR_PIPE_NOT_CONNECTED: i32 = 233;

const HOW_TO_START: &str = "\
quotasim is a command-line program: you type its commands in a terminal.

1. In File Explorer, open the folder that holds quotasim.exe.
2. Type powershell into the address bar, and press Enter.
3. Type these two commands:

   .\\quotasim init mine.yaml
   .\\quotasim run mine.yaml

To test the saving of a Roblox place, type: .\\quotasim audit MyGame.rbxl

Press Enter to close this window.";

/// Whether File Explorer started the program, by a double-click or with files dropped on it.
#[allow(unsafe_code, reason = "the standard library cannot ask who shares the console")]
pub(crate) fn is_started_by_explorer() -> bool {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetConsoleProcessList(processes: *mut u32, room: u32) -> u32;
    }
    let mut process = 0;
    // SAFETY: the call writes at most one id, and returns how many there are.
    let is_alone = unsafe { GetConsoleProcessList(&mut process, 1) } == 1;
    is_alone && std::env::args_os().skip(1).all(|word| Path::new(&word).exists())
}

/// Waits, because the window closes when the program ends.
pub(crate) fn explain_how_to_start() {
    console::tell(HOW_TO_START);
    let _ = io::stdin().read_line(&mut String::new());
}

/// Whether another program, such as Excel, has the file open in a way that forbids replacing it.
pub(crate) fn is_held_open(path: &Path) -> bool {
    let opened = File::options().access_mode(DELETE).open(path);
    opened.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
}

/// The standard library does not count this one of Windows' errors as a broken pipe.
pub(crate) fn is_disconnected_pipe(error: &io::Error) -> bool {
    error.raw_os_error() == Some(ERROR_PIPE_NOT_CONNECTED)
}

/// An empty file to lock in a folder's place, since Windows cannot lock a folder.
pub(crate) fn lock_file_of(folder: &Path) -> io::Result<File> {
    let digest = crc32fast::hash(folder.canonicalize()?.as_os_str().as_encoded_bytes());
    let path = std::env::temp_dir().join(format!("quotasim-{digest:08x}.lock"));
    File::options().write(true).create(true).truncate(false).open(path)
}
