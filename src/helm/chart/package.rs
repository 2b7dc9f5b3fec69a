//! Has Helm package a chart's folder, so that Helm decides which files belong to the chart.
//!
//! Helm sees only ciphertext here, so the package may lie on disk and Helm's messages need no mask.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::archive::{Unpacker, unreadable};
use super::file::ChartFile;
use crate::base::diagnostic::Result;
use crate::base::files::{MAX_STREAM_BYTES, read_capped};
use crate::helm::program::{FailureWording, Helm};

const FIX: &str = "correct what it names";

/// The files that Helm reads in the folder `chart`, which messages call `name`.
pub fn files(chart: &Path, name: &str, helm: Helm<'_>) -> Result<Vec<ChartFile>> {
    let folder = helm.supervisor.temp_folder()?;
    let failure = FailureWording { task: "load this chart", fix: FIX, temporary: None };
    helm.run(
        helm.command()?.arg("package").arg(chart).arg("--destination").arg(folder.path()),
        b"",
        &failure,
    )
    .map_err(|faults| faults.in_file(name))?;
    let bytes = read_sole_file(folder.path()).map_err(|error| unreadable(name, &error))?;
    let mut files = Unpacker::default().chart(name, &bytes)?;
    separate_subcharts(&mut files);
    Ok(files)
}

pub fn update_dependencies(chart: &Path, name: &str, helm: Helm<'_>, flags: &[OsString]) -> Result<()> {
    let failure = FailureWording { task: "fetch this chart's dependencies", fix: FIX, temporary: None };
    helm.run(helm.command()?.args(["dependency", "update"]).arg(chart).args(flags), b"", &failure)
        .map_err(|faults| faults.in_file(name))?;
    Ok(())
}

/// Reads the one file that Helm has written to `folder`.
pub fn read_sole_file(folder: &Path) -> io::Result<Vec<u8>> {
    let entry = fs::read_dir(folder)?.next().ok_or(io::ErrorKind::NotFound)??;
    read_capped(File::open(entry.path())?, MAX_STREAM_BYTES)
}

/// Gives each subchart a folder of its own.
///
/// Helm packages two versions of one subchart into the same folder, one after the other, each with its Chart.yaml
/// first. Read back as they are, the two would become one.
fn separate_subcharts(files: &mut [ChartFile]) {
    let (mut new_folders, mut taken) = (HashMap::<PathBuf, PathBuf>::new(), HashSet::new());
    for (position, file) in files.iter_mut().enumerate() {
        let (folder, inner) = file.split_path();
        if inner == Path::new("Chart.yaml")
            && let (Some(parent), Some(subchart)) = (folder.ancestors().nth(2), folder.file_name())
        {
            let mut new_folder =
                new_folders.get(parent).cloned().unwrap_or_default().join("charts").join(subchart);
            if !taken.insert(new_folder.clone()) {
                new_folder.as_mut_os_string().push(format!("+{position}"));
            }
            new_folders.insert(folder.clone(), new_folder);
        }
        if let Some(new_folder) = new_folders.get(&folder) {
            file.path = new_folder.join(inner);
        }
    }
}
