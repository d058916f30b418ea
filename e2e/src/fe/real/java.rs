//! Runs Java programs with the jars of the Doris in `$DORIS_HOME`.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Once};
use std::{env, fs};

use crate::harness::scratch;
use crate::tools;

const CLASS_LIST: &str = "classes";

/// A test starts many short-lived JVMs, so these favour the start over later speed.
const CHEAP: [&str; 5] = [
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
];

/// `Confined` sees only the sockets that Java opens, so Netty must not open its own.
const CONFINED: [&str; 4] = [
    "-Djava.security.manager=allow",
    "-Djava.net.preferIPv4Stack=true",
    "-Dio.netty.transport.noNative=true",
    "-Dio.grpc.netty.shaded.io.netty.transport.noNative=true",
];

/// The packages of `java.base` that FE reaches into.
const OPENED: [&str; 9] = [
    "java.io",
    "java.lang",
    "java.lang.invoke",
    "java.lang.reflect",
    "java.net",
    "java.nio",
    "java.util",
    "java.util.concurrent",
    "java.util.concurrent.atomic",
];

/// Where the classes that FE loads are kept, parsed. The JVM ignores an archive of other jars.
static ARCHIVE: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    for file in jars().into_iter().chain([program("java")]) {
        (fs::metadata(&file).unwrap().modified().unwrap(), file).hash(&mut hasher);
    }
    let folder = crate::root().join("target/real-fe");
    fs::create_dir_all(&folder).unwrap();
    folder.join(format!("{:x}.jsa", hasher.finish()))
});

/// Doris's jars, and then our classes, which are compiled against them.
static CLASS_PATH: LazyLock<OsString> = LazyLock::new(|| {
    let mut path = jars();
    let classes = scratch("classes");
    let mut javac = Command::new(program("javac"));
    javac.args(CHEAP.map(|flag| format!("-J{flag}")));
    javac.args(["-proc:none", "-Xlint:all,-path,-classfile", "-Werror", "-d"]);
    javac.arg(&classes).env("CLASSPATH", joined(&path));
    // FE's jar holds some of its sources, which javac would otherwise compile too.
    let sources = crate::root().join("e2e/src/fe/real/java");
    javac.arg("-sourcepath").arg(&sources);
    tools::output(javac.args(files(&sources.join("rig"))));
    path.push(classes);
    joined(&path)
});

/// A command that runs `class`, which resolves names from `hosts` alone and dials only loopback.
/// It runs in the folder of `hosts`.
pub fn command(class: &str, hosts: &Path, heap: &str) -> Command {
    let mut java = Command::new(program("java"));
    java.env_clear().env("CLASSPATH", &*CLASS_PATH);
    java.env("AWS_EC2_METADATA_DISABLED", "true");
    java.args(CHEAP).args(CONFINED);
    java.current_dir(hosts.parent().unwrap());
    java.arg(match ARCHIVE.exists() {
        true => format!("-XX:SharedArchiveFile={}", ARCHIVE.display()),
        false => format!("-XX:DumpLoadedClassList={CLASS_LIST}"),
    });
    java.args(OPENED.map(|name| format!("--add-opens=java.base/{name}=ALL-UNNAMED")));
    java.arg(format!("-Djdk.net.hosts.file={}", hosts.display()));
    java.args([format!("-Xms{heap}"), format!("-Xmx{heap}")]);
    java.args(["-Dfile.encoding=UTF-8", "rig.Confined", class]);
    java
}

/// Keeps the classes that a started FE has loaded, unless that is done. Later FEs start faster.
/// `folder` is the one in which it runs.
pub fn archive_classes(folder: &Path) {
    static ONCE: Once = Once::new();
    if ARCHIVE.exists() {
        return;
    }
    ONCE.call_once(|| {
        let list = fs::read_to_string(folder.join(CLASS_LIST)).unwrap();
        let whole_lines = list.rsplit_once('\n').unwrap().0;
        fs::write(folder.join("loaded"), whole_lines).unwrap();
        let unfinished = ARCHIVE.with_extension(std::process::id().to_string());
        let mut java = Command::new(program("java"));
        java.current_dir(folder).env("CLASSPATH", joined(&jars()));
        java.args(CHEAP)
            .args(["-Xshare:dump", "-XX:SharedClassListFile=loaded"]);
        tools::output(java.arg(format!("-XX:SharedArchiveFile={}", unfinished.display())));
        fs::rename(unfinished, &*ARCHIVE).unwrap();
    });
}

/// In the order of FE's start script: its own jar, and then the others backwards.
fn jars() -> Vec<PathBuf> {
    let home = env::var_os("DORIS_HOME").expect("DORIS_HOME, an unpacked Doris with fe/lib in it");
    let mut jars = files(&Path::new(&home).join("fe/lib"));
    jars.retain(|file| file.extension().is_some_and(|kind| kind == "jar"));
    jars.sort_by_key(|jar| (jar.ends_with("doris-fe.jar"), jar.clone()));
    jars.reverse();
    jars
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .unwrap_or_else(|error| panic!("cannot read {}: {error}", folder.display()));
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn joined(paths: &[PathBuf]) -> OsString {
    env::join_paths(paths).unwrap()
}

/// A program of the JDK on `PATH`, or else of one that is installed for the tests.
fn program(name: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    let jdk = env::split_paths(&path).find(|folder| folder.join("javac").is_file());
    jdk.map_or_else(|| tools::program("java", name), |folder| folder.join(name))
}
