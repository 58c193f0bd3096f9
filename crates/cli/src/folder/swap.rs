//! Exchanging a folder's report for a staged one, in a way that can be undone from any point, also after a kill.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::manifest::{self, Manifest};
use super::{At, FolderError, Owner};

/// In the staging folder: a second name for each file of the earlier report.
const EARLIER: &str = ".earlier";
/// The manifests of the earlier report, of the files of both, and of the new one.
const BEFORE: &str = ".before";
const BOTH: &str = ".both";
const AFTER: &str = ".after";

/// One change to the folder, which needs no room on the disk. Its paths are within the folder.
#[derive(Debug)]
pub(super) enum Move {
    Put { from: PathBuf, to: PathBuf },
    Remove(PathBuf),
}

impl Move {
    pub(super) fn make(&self, folder: &Path) -> Result<(), FolderError> {
        match self {
            Self::Put { from, to } => fs::rename(folder.join(from), folder.join(to)).at(&folder.join(to)),
            Self::Remove(name) => fs::remove_file(folder.join(name)).at(&folder.join(name)),
        }
    }
}

/// Writes all that undoing takes, and gives the moves. After each, the folder's manifest owns every file of ours.
pub(super) fn prepare(
    stage: &Path,
    folder: &Path,
    staged: &[String],
    earlier: &[String],
    before: &Manifest,
    owner: &Owner,
) -> Result<Vec<Move>, FolderError> {
    fs::create_dir(stage.join(EARLIER)).at(folder)?;
    for name in earlier {
        let (path, spare) = (folder.join(name), stage.join(EARLIER).join(name));
        fs::hard_link(&path, &spare).or_else(|_| fs::copy(&path, &spare).map(drop)).at(&path)?;
    }
    let (mut both, mut after) = (before.clone(), Manifest::empty());
    after.owner = Some(owner.clone());
    for name in staged {
        let checksum = manifest::checksum(&stage.join(name)).at(&folder.join(name))?;
        both.add(name, checksum);
        after.add(name, checksum);
    }
    for (name, manifest) in [(BEFORE, before), (BOTH, &both), (AFTER, &after)] {
        fs::write(stage.join(name), manifest.bytes()).at(&folder.join(manifest::NAME))?;
    }
    let within = Path::new(stage.file_name().unwrap_or_default());
    let put = |from: &str, to: &str| Move::Put { from: within.join(from), to: to.into() };
    let stale = earlier.iter().filter(|name| !staged.contains(name)).map(|name| Move::Remove(name.into()));
    let files = stale.chain(staged.iter().map(|name| put(name, name)));
    Ok([put(BOTH, manifest::NAME)].into_iter().chain(files).chain([put(AFTER, manifest::NAME)]).collect())
}

/// Puts the earlier report back, if some of the moves were made and not all.
pub(super) fn undo(stage: &Path, folder: &Path) -> Result<(), FolderError> {
    if stage.join(BOTH).exists() || !stage.join(AFTER).exists() || !stage.join(BEFORE).exists() {
        return Ok(());
    }
    let ours = |manifest: &str| Ok(Manifest::read(&stage.join(manifest))?.inventory(folder).at(folder)?.ours);
    let (kept, new): (Vec<String>, Vec<String>) = (ours(BEFORE)?, ours(AFTER)?);
    for name in new.iter().filter(|name| !kept.contains(name)) {
        fs::remove_file(folder.join(name)).at(&folder.join(name))?;
    }
    let spares: io::Result<Vec<_>> = fs::read_dir(stage.join(EARLIER)).and_then(Iterator::collect);
    for spare in spares.at(folder)? {
        // A file that is there is the earlier report's own, or one that somebody has put there since.
        let to = folder.join(spare.file_name());
        if to.symlink_metadata().is_err() {
            fs::rename(spare.path(), &to).at(&to)?;
        }
    }
    fs::rename(stage.join(BEFORE), folder.join(manifest::NAME)).at(folder)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::super::staging::Staging;
    use super::*;
    use crate::folder::tests::prepare as claim;

    const OLD: [(&str, &str); 3] = [("changed.csv", "old"), ("same.csv", "same"), ("stale.png", "old")];
    const NEW: [(&str, &str); 3] = [("added.png", "new"), ("changed.csv", "new"), ("same.csv", "same")];

    fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
    }

    fn stage(folder: &Path, files: [(&str, &str); 3]) -> (Staging, Vec<Move>) {
        let staging = Staging::new(folder).unwrap();
        files.iter().for_each(|(name, text)| fs::write(staging.path(name), text).unwrap());
        let before = Manifest::read(&folder.join(manifest::NAME)).unwrap();
        let (staged, earlier) = (files.map(|(name, _)| name.to_owned()), before.inventory(folder).unwrap().ours);
        let moves = prepare(&staging.path(""), folder, &staged, &earlier, &before, &Owner::default()).unwrap();
        (staging, moves)
    }

    fn with_old_report() -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("mine.txt"), "mine").unwrap();
        let (_staging, moves) = stage(folder.path(), OLD);
        moves.iter().for_each(|step| step.make(folder.path()).unwrap());
        folder
    }

    #[test]
    fn a_kill_before_any_of_the_moves_is_undone_by_the_next_command() {
        // Two manifests, a removal, and the new files.
        for made in 0..2 + 1 + NEW.len() {
            let folder = with_old_report();
            let before = contents(folder.path());
            let (staging, moves) = stage(folder.path(), NEW);
            moves[..made].iter().for_each(|step| step.make(folder.path()).unwrap());
            staging.abandon();
            claim(folder.path()).unwrap();
            assert_eq!(contents(folder.path()), before, "after {made} of {moves:?}");
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn behind_a_stand_in_the_earlier_report_stays_whole_whenever_the_kill_comes() {
        use super::super::stand_in::StandIn;
        for made in 0..=2 + 1 + NEW.len() {
            let parent = tempfile::tempdir().unwrap();
            let folder = parent.path().join("report");
            fs::rename(with_old_report().path(), &folder).unwrap();
            let earlier = OLD.map(|(name, _)| name.to_owned());
            assert!(StandIn::over(&folder, &earlier).is_err(), "somebody's own file is never moved");
            fs::remove_file(folder.join("mine.txt")).unwrap();
            let before = contents(&folder);
            let (staging, moves) = stage(&folder, NEW);
            let stand_in = StandIn::over(&folder, &earlier).unwrap();
            moves[..made].iter().for_each(|step| step.make(&stand_in.aside).unwrap());
            drop(stand_in);
            staging.abandon();
            assert_eq!(contents(&folder), before, "after {made} of {moves:?}");
            claim(&folder).unwrap();
            assert_eq!(contents(parent.path()).len(), 1, "the next command clears what the killed one left");
        }
    }

    #[test]
    fn a_move_that_fails_undoes_those_before_it() {
        let folder = with_old_report();
        let before = contents(folder.path());
        let (staging, moves) = stage(folder.path(), NEW);
        fs::remove_file(staging.path("same.csv")).unwrap();
        assert!(moves.iter().try_for_each(|step| step.make(folder.path())).is_err());
        assert_eq!(fs::read(folder.path().join("changed.csv")).unwrap(), b"new");
        drop(staging);
        assert_eq!(contents(folder.path()), before);
    }

    #[test]
    fn undoing_keeps_what_somebody_has_written_since() {
        let folder = with_old_report();
        let (staging, moves) = stage(folder.path(), NEW);
        moves[..moves.len() - 1].iter().for_each(|step| step.make(folder.path()).unwrap());
        let theirs = ["added.png", "stale.png"].map(|name| folder.path().join(name));
        theirs.iter().for_each(|path| fs::write(path, "mine").unwrap());
        drop(staging);
        assert!(theirs.iter().all(|path| fs::read(path).unwrap() == b"mine"));
    }
}
