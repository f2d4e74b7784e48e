//! The disk cache of compiled images.
//!
//! An entry is a checksum, a list of the compiler's files, and the image. The list lets a hit be
//! checked without loading the compiler, which would take longer than all the rest. An entry
//! appears by a rename, so there are no locks, and processes that miss at once all compile.

use crate::settings;
use crate::unit::hash;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{self, Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, SystemTime};

/// Beyond this, the entries that were used longest ago are removed.
pub const MAX_BYTES: u64 = 256 << 20;

const ENTRY: &str = ".anydevice-image";
const DRAFT: &str = ".anydevice-draft";
/// A folder with a loaded image and its sources.
const SYMBOLS: &str = ".anydevice-symbols";
/// How many of those are kept. Each has about 1 MiB.
const MAX_SYMBOL_FOLDERS: usize = 256;
/// How old a draft is when its writer must have died, and how coarsely uses are noted.
const HOUR: Duration = Duration::from_secs(3600);

/// A folder of compiled images, or none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cache(pub Option<PathBuf>);

fn user() -> u32 {
    // SAFETY: it takes nothing, and cannot fail.
    unsafe { libc::geteuid() }
}

/// Fails unless only this user can have written the file or folder.
fn check_private(metadata: &Metadata) -> io::Result<()> {
    if metadata.uid() == user() && metadata.mode() & 0o022 == 0 {
        return Ok(());
    }
    Err(io::Error::other("another user can write to it"))
}

fn age(metadata: &Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

/// Changes whenever one of the files does. Each path ends in a NUL.
fn identity(paths: &[u8]) -> String {
    let describe = |path| {
        fs::metadata(OsStr::from_bytes(path))
            .map(|file| (file.len(), file.mtime(), file.mtime_nsec()))
            .ok()
    };
    hash(
        format!("{:?}", paths.split(|&byte| byte == 0).map(describe).collect::<Vec<_>>())
            .as_bytes(),
    )
}

fn encode(key: &str, compiler: &[PathBuf], image: &[u8]) -> Vec<u8> {
    let paths: Vec<u8> =
        compiler.iter().flat_map(|path| [path.as_os_str().as_bytes(), &[0]].concat()).collect();
    let body = [
        key.as_bytes(),
        identity(&paths).as_bytes(),
        &(paths.len() as u32).to_le_bytes(),
        &paths,
        image,
    ]
    .concat();
    [hash(&body).as_bytes(), &body].concat()
}

/// The image of a whole entry for `key`, whose compiler has not changed.
fn decode<'a>(key: &str, entry: &'a [u8]) -> Option<&'a [u8]> {
    let (checksum, body) = entry.split_first_chunk::<32>()?;
    let (known, rest) = body.strip_prefix(key.as_bytes())?.split_first_chunk::<32>()?;
    let (len, rest) = rest.split_first_chunk()?;
    let (paths, image) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
    (checksum == hash(body).as_bytes() && known == identity(paths).as_bytes()).then_some(image)
}

impl Cache {
    /// What `ANYDEVICE_CACHE` says, or else a folder of this user's among the node's temporary files.
    pub fn from_environment() -> Self {
        const VARIABLE: &str = "ANYDEVICE_CACHE";
        let folder =
            match settings::text(VARIABLE).map(|text| settings::switch(&text.to_lowercase())) {
                Some(Ok(false)) => return Self(None),
                Some(Err(_)) => settings::path(VARIABLE),
                _ => None,
            };
        let temporary = || settings::path("TMPDIR").unwrap_or_else(|| "/tmp".into());
        Self(Some(
            folder.unwrap_or_else(|| temporary().join(format!("anydevice-cache-{}", user()))),
        ))
    }

    pub(crate) fn get(&self, key: &str) -> Option<Vec<u8>> {
        let folder = self.0.as_ref()?;
        check_private(&folder.metadata().ok()?).ok()?;
        let mut file = File::open(folder.join([key, ENTRY].concat())).ok()?;
        let (metadata, mut entry) = (file.metadata().ok()?, Vec::new());
        check_private(&metadata).and_then(|()| file.read_to_end(&mut entry)).ok()?;
        if age(&metadata) > HOUR {
            let _ = file.set_modified(SystemTime::now());
        }
        decode(key, &entry).map(<[u8]>::to_vec)
    }

    /// Keeps an image that the files of `compiler` have made. A failure costs one warning.
    pub(crate) fn put(&self, key: &str, compiler: &[PathBuf], image: &[u8]) {
        static WARNED: Once = Once::new();
        let Some(folder) = &self.0 else { return };
        if let Err(error) =
            store(folder, key, &encode(key, compiler, image)).and_then(|()| self.trim(MAX_BYTES))
        {
            WARNED.call_once(|| log::warn!("kernels are not cached in {} ({error}); set ANYDEVICE_CACHE to a private folder", folder.display()));
        }
    }

    /// Creates a private folder for the files that perf and gdb read, and removes old ones.
    pub(crate) fn new_symbol_folder(&self) -> io::Result<PathBuf> {
        let folder = self.0.as_ref().ok_or_else(|| io::Error::other("the cache is off"))?;
        create_private(folder)?;
        self.trim(MAX_BYTES)?;
        path::absolute(tempfile::Builder::new().suffix(SYMBOLS).tempdir_in(folder)?.keep())
    }

    /// Its files of one kind, the most recently used first. Other files in the folder are left alone.
    fn files(&self, suffix: &str) -> io::Result<Vec<(PathBuf, Metadata)>> {
        let Some(folder) = self.0.as_ref().filter(|folder| folder.exists()) else {
            return Ok(Vec::new());
        };
        let own = fs::read_dir(folder)?
            .flatten()
            .filter(|file| file.file_name().as_bytes().ends_with(suffix.as_bytes()));
        let mut files: Vec<_> =
            own.filter_map(|file| Some((file.path(), file.metadata().ok()?))).collect();
        files.sort_by_key(|(_, metadata)| std::cmp::Reverse(metadata.modified().ok()));
        Ok(files)
    }

    /// How many entries it has, and their bytes.
    pub fn usage(&self) -> io::Result<(usize, u64)> {
        let entries = self.files(ENTRY)?;
        Ok((entries.len(), entries.iter().map(|(_, metadata)| metadata.len()).sum()))
    }

    /// Removes entries until at most `bytes` are left, and drafts that were abandoned. It also
    /// removes the oldest folders of symbols, or all of them if `bytes` is 0.
    pub fn trim(&self, bytes: u64) -> io::Result<()> {
        let mut total = 0;
        let surplus = self.files(ENTRY)?.into_iter().filter(|(_, metadata)| {
            total += metadata.len().max(1);
            total > bytes
        });
        let abandoned = self.files(DRAFT)?.into_iter().filter(|(_, metadata)| age(metadata) > HOUR);
        let symbols =
            self.files(SYMBOLS)?.into_iter().skip(if bytes == 0 { 0 } else { MAX_SYMBOL_FOLDERS });
        // Another process may be removing the same files.
        surplus.chain(abandoned).chain(symbols).try_for_each(|(path, metadata)| {
            let removed =
                if metadata.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
            removed.or_else(|error| if path.exists() { Err(error) } else { Ok(()) })
        })
    }
}

fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    check_private(&folder.metadata()?)
}

fn store(folder: &Path, key: &str, entry: &[u8]) -> io::Result<()> {
    create_private(folder)?;
    let mut draft = tempfile::Builder::new().suffix(DRAFT).tempfile_in(folder)?;
    draft.write_all(entry)?;
    draft.persist(folder.join([key, ENTRY].concat()))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cut_or_flipped_entry_is_accepted() {
        let entry = encode("key", &["/bin/sh".into()], b"an image");
        assert_eq!(decode("key", &entry), Some(&b"an image"[..]));
        assert_eq!(decode("yek", &entry), None);
        assert!((0..entry.len()).all(|len| decode("key", &entry[..len]).is_none()));
        for bit in 0..8 * entry.len() {
            let mut flipped = entry.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(decode("key", &flipped), None);
        }
    }

    #[test]
    fn trimming_keeps_the_newest_entries_and_other_files() -> io::Result<()> {
        let root = tempfile::tempdir()?;
        let (folder, long_ago) = (root.path().join("cache"), SystemTime::now() - 9 * HOUR);
        let cache = Cache(Some(folder.clone()));
        for key in ["used", "old", "new"] {
            cache.put(key, &[], &[0; 1000]);
        }
        for name in [
            format!("used{ENTRY}"),
            format!("old{ENTRY}"),
            format!("dead{DRAFT}"),
            "notes.txt".into(),
        ] {
            File::options()
                .append(true)
                .create(true)
                .open(folder.join(name))?
                .set_modified(long_ago)?;
        }
        assert!(cache.get("used").is_some());
        cache.trim(2500)?;
        assert_eq!(["used", "old", "new"].map(|key| cache.get(key).is_some()), [true, false, true]);
        assert_eq!(fs::read_dir(&folder)?.count(), 3);
        Ok(())
    }
}
