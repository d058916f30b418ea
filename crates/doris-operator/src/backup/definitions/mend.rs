//! Runs the mends of a restore, and lists those that are left. It may be cut off anywhere and run again.

use std::collections::{BTreeMap, BTreeSet};

use common::truncate;
use jiff::Timestamp;

use super::compare::{self, Terms};
use super::{Definitions, Mend, access, colocation, read};
use crate::backup::api::{DatabaseState, DatabaseStatus, Difference, JobStatus, RestoreSpec};
use crate::backup::bucket::Bucket;
use crate::doris::{Error, Fe, Node, Statement};

const MOST_DIFFERENCES: usize = 100;
const MAX_STATEMENT_BYTES: usize = 4096;

/// One restored database, as it was and as it is.
struct Pair<'a> {
    saved: Definitions,
    live: Definitions,
    terms: Terms<'a>,
}

/// Mends the tables as soon as a database is restored, so that a live table is not long without its
/// dynamic partitions. What fails is tried again by [`mend_all`].
pub async fn mend_tables(
    fe: &mut Fe,
    bucket: Result<&Bucket, &String>,
    spec: &RestoreSpec,
    status: &JobStatus,
    index: usize,
) -> Result<(), Error> {
    let backends = fe.backends().await?;
    if let Ok(Pair { saved, live, terms }) = pair(
        fe,
        bucket,
        (spec, status),
        &status.databases[index],
        &backends,
    )
    .await?
    {
        for mend in compare::tables(&saved, &live, &terms)
            .iter()
            .filter(|it| it.automatic)
        {
            run(fe, mend).await?;
        }
    }
    Ok(())
}

/// A view may read another view in any database, so this goes round until a round mends nothing.
pub async fn mend_all(
    fe: &mut Fe,
    bucket: Result<&Bucket, &String>,
    spec: &RestoreSpec,
    status: &JobStatus,
) -> Result<Vec<Difference>, Error> {
    let (backends, mut done) = (fe.backends().await?, BTreeSet::new());
    loop {
        let (mended, mut left) = (done.len(), Vec::new());
        for database in status
            .databases
            .iter()
            .filter(|it| it.state == DatabaseState::Complete)
        {
            let mends = match pair(fe, bucket, (spec, status), database, &backends).await? {
                Ok(pair) => pair.mends(database),
                Err(why) => vec![Mend::beyond_sql(format!(
                    "{}: it was not compared, because {why}. Doris restores no materialized view, grant or colocation, \
                     and switches dynamic partitions off. Under a new name, views are left out",
                    database.name
                ))],
            };
            for mut mend in mends {
                // Doris words some definitions anew, so one that it has taken counts as mended.
                let key = hash(&mend);
                match mend.automatic {
                    true if done.contains(&key) => continue,
                    true => match run(fe, &mend).await? {
                        Some(cause) => mend.what = format!("{}. Doris refuses: {cause}", mend.what),
                        None => {
                            done.insert(key);
                            continue;
                        }
                    },
                    false => {}
                }
                let difference = Difference {
                    what: truncate(&mend.what, 1024),
                    statement: truncate(&mend.statements.join(";\n"), MAX_STATEMENT_BYTES),
                };
                if left.len() < MOST_DIFFERENCES && !left.contains(&difference) {
                    left.push(difference);
                }
            }
        }
        if done.len() == mended {
            return Ok(left);
        }
    }
}

fn hash(mend: &Mend) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(&mend.statements)
}

impl Pair<'_> {
    fn mends(&self, database: &DatabaseStatus) -> Vec<Mend> {
        let Self { saved, live, terms } = self;
        let mut mends = compare::tables(saved, live, terms);
        mends.extend(colocation::lost_groups(saved, live, &database.not_rejoined));
        mends.extend(compare::views(saved, live, terms));
        if !terms.is_scratch {
            mends.extend(access::compare(saved, live, terms));
        }
        mends.extend(compare::refreshes(saved, live, terms));
        mends
    }
}

/// The inner error says why the backup's definitions are not to be had.
async fn pair<'a>(
    fe: &mut Fe,
    bucket: Result<&Bucket, &String>,
    (spec, status): (&'a RestoreSpec, &'a JobStatus),
    database: &'a DatabaseStatus,
    backends: &[Node],
) -> Result<Result<Pair<'a>, String>, Error> {
    let saved = match bucket {
        Ok(bucket) => {
            bucket
                .read_definitions::<Definitions>(&database.snapshot)
                .await
        }
        Err(why) => Err(why.clone()),
    };
    let saved = match saved {
        Ok(Some(saved)) => saved,
        Ok(None) => return Ok(Err("the backup has no definitions".to_owned())),
        Err(why) => return Ok(Err(format!("its definitions cannot be read: {why}"))),
    };
    // The database's own new name comes last, in case one database is restored twice.
    let all = status
        .databases
        .iter()
        .chain([database])
        .filter(|_| database.from.is_some());
    let renamed: BTreeMap<_, _> = all
        .filter_map(|it| Some((it.from.as_deref()?, it.name.as_str())))
        .collect();
    let terms = Terms {
        tables: spec.tables_of(&database.name),
        renamed,
        placement: spec
            .placement()
            .or_else(|| compare::placement(&saved, backends)),
        chose_placement: spec.placement().is_some(),
        is_whole: spec.databases.is_empty(),
        is_scratch: spec.is_verification(),
        now: Timestamp::now(),
    };
    let is_wanted = |table: &str| terms.includes(table) && saved.objects.contains_key(table);
    match read(fe, &database.name, is_wanted).await {
        Err(error) if error.is_answer() => Ok(Err(error.to_string())),
        live => Ok(Ok(Pair {
            live: live?,
            saved,
            terms,
        })),
    }
}

/// Gives Doris's cause if it refuses.
async fn run(fe: &mut Fe, mend: &Mend) -> Result<Option<String>, Error> {
    for sql in &mend.statements {
        match fe
            .run(&Statement::new(sql).timeout(std::time::Duration::from_secs(120)))
            .await
        {
            Err(Error::Refused { cause, .. }) => return Ok(Some(cause)),
            result => drop(result?),
        }
    }
    Ok(None)
}
