//! Searches a chart as it lies on disk for encrypted files, without running Helm.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::{DirEntry, WalkBuilder};
use memchr::memmem;

use super::archive::Unpacker;
use super::file::{ChartFile, Role};
use crate::base::diagnostic::{Code, Report, Result};
use crate::base::files::TotalSize;
use crate::base::loader::Loader;
use crate::base::parallel::lock;

/// The encrypted files in a chart's folder or archive, including those that `.helmignore` leaves out.
#[derive(Default)]
pub struct Scan {
    encrypted: Vec<ChartFile>,
    /// What stands in the way of decrypting the chart. None of it matters if the chart is plain.
    faults: Report,
}

impl Scan {
    /// A file that cannot be read is passed over, since Helm either ignores it or says so itself.
    pub fn of(chart: &Path, loader: &Loader) -> Result<Self> {
        // A plain chart is Helm's own business wherever it lies. So the search looks beyond UNSOPS_ROOT, and
        // `check` refuses before anything that was read there is used.
        let unconfined = Loader::new(loader.working_dir().to_owned(), None)?;
        let paths = if chart.is_dir() { files_below(chart) } else { vec![PathBuf::new()] };
        let (mut scan, mut unpacker, mut size) = (Self::default(), Unpacker::default(), TotalSize::default());
        for path in paths {
            let is_whole_chart = path.as_os_str().is_empty();
            let full_path = if is_whole_chart { chart.to_owned() } else { chart.join(&path) };
            let Ok(bytes) = unconfined.resolve(&full_path).and_then(|real| unconfined.read(&real)) else {
                continue;
            };
            scan.faults.collect(loader.resolve(&full_path));
            let name = loader.name(&full_path);
            let unpacked = if is_whole_chart {
                unpacker.chart(&name, &bytes)
            } else {
                unpacker.expand(ChartFile { path, name, content: bytes.into() })
            };
            let files = match unpacked {
                Ok(files) => files,
                Err(faults) if faults.iter().any(|fault| fault.code == Code::Limit) => return Err(faults),
                Err(_) => continue,
            };
            for file in files {
                let parsed = file.parse();
                if matches!(parsed, Ok(None)) {
                    continue;
                }
                if file.role() == Role::Metadata {
                    scan.faults.collect(parsed);
                }
                size.add(&file.name, file.content.expose())?;
                scan.encrypted.push(file);
            }
        }
        Ok(scan)
    }

    pub fn is_plain(&self) -> bool {
        self.encrypted.is_empty()
    }

    /// Refuses a chart that leaves UNSOPS_ROOT or whose metadata is encrypted.
    pub fn check(&self) -> Result<()> {
        // If the whole chart lies outside, each of its files has the same fault.
        match self.faults.iter().next() {
            Some(fault) => fault.clone().refuse(),
            None => Ok(()),
        }
    }

    /// Gives each encrypted file of the packaged chart the name and the bytes that it has on disk.
    ///
    /// `helm package` renames the folders of subcharts and drops byte order marks, so files are paired by content.
    pub fn restore_originals(&self, packaged: &mut [ChartFile]) {
        let mut originals: HashMap<(&Path, &[u8]), &ChartFile> = HashMap::new();
        for file in &self.encrypted {
            let content = file.content.expose();
            let without_mark = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
            originals.entry((file.split_path().1, without_mark)).or_insert(file);
        }
        for file in packaged {
            if let Some(original) = originals.get(&(file.split_path().1, file.content.expose())) {
                (file.name, file.content) = (original.name.clone(), original.content.clone());
            }
        }
    }
}

/// Whether the chart takes a dependency from another folder, where it may hold encrypted files.
pub fn has_local_dependency(chart: &Path, loader: &Loader) -> bool {
    ["Chart.yaml", "requirements.yaml"].iter().any(|name| {
        let bytes = loader.resolve(&chart.join(name)).and_then(|real| loader.read(&real)).unwrap_or_default();
        memmem::find(&bytes, b"file://").is_some()
    })
}

/// The path from `chart` of each file below it. Like Helm, this follows links.
fn files_below(chart: &Path) -> Vec<PathBuf> {
    let visited = Mutex::new(HashSet::new());
    let is_new = move |entry: &DirEntry| {
        // A subchart can be a link to another folder of the chart, and its files have their roles only as a subchart.
        let is_subchart = entry.path().parent().is_some_and(|parent| parent.ends_with("charts"));
        !entry.path().is_dir() || lock(&visited).insert((entry.path().canonicalize().ok(), is_subchart))
    };
    let mut walk = WalkBuilder::new(chart);
    walk.standard_filters(false).follow_links(true).sort_by_file_name(OsStr::cmp).filter_entry(is_new);
    let files = walk.build().flatten().filter(|entry| !entry.path().is_dir());
    files.filter_map(|entry| Some(entry.path().strip_prefix(chart).ok()?.to_owned())).collect()
}
